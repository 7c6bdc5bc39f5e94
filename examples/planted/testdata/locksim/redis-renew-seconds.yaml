version: 3
clients: 2
ttl: 2.9s
work: 2s
faults:
  - {kind: crash, client: A, at: work, after: 1.2s}
runtime: patched
digest: 3db4cb413871d328
