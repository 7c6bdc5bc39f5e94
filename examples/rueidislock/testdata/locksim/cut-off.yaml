version: 3
clients: 2
ttl: 5s
faults:
  - {kind: overrun, client: A, at: work, for: 10s}
  - {kind: partition, client: A, at: work, for: 10s}
runtime: patched
digest: 6929721b878d5a2b
