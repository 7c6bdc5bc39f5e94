version: 3
clients: 2
ttl: 30s
rounds: 3
work: 8s
faults:
  - {kind: cancel, client: B, at: waiting, after: 1s}
  - {kind: cancel, client: B, at: waiting, after: 3s}
runtime: patched
digest: c721657978d4a444
