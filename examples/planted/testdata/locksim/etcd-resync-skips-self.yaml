version: 4
clients: 4
ttl: 30s
work: 20s
faults:
  - {kind: partition, client: C, at: waiting, after: 1s, for: 43s, mode: refuse}
  - {kind: compact, at: start, after: 42s}
runtime: patched
digest: 7ae05c3024db8b88
