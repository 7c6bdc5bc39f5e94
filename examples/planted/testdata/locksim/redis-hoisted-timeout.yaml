version: 3
clients: 2
ttl: 30s
faults:
  - {kind: overrun, client: A, at: work, for: 75s}
runtime: patched
digest: 490d3b30a19a623f
