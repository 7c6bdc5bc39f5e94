version: 3
clients: 2
ttl: 30s
work: 2s
faults:
  - {kind: partition, client: B, at: waiting, after: 1s, for: 3s, mode: refuse}
runtime: patched
digest: cf1e760c55eabaea
