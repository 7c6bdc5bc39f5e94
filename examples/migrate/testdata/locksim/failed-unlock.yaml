version: 3
clients: 2
ttl: 20s
rounds: 2
faults:
  - {kind: overrun, client: A, at: work, for: 30s}
runtime: patched
digest: 2e9855d1b20cb40d
