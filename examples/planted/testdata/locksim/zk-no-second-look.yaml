version: 3
clients: 3
ttl: 30s
work: 5s
faults:
  - {kind: cancel, client: B, at: waiting, after: 2s}
runtime: patched
digest: a5f42385352f7a8e
