version: 3
clients: 2
ttl: 30s
faults:
  - {kind: overrun, client: A, at: work, for: 75s}
runtime: patched
digest: 76c700374b08b4da
