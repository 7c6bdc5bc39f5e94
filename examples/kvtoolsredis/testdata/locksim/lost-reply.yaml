version: 3
clients: 2
ttl: 30s
faults:
  - {kind: overrun, client: A, at: work, for: 45s}
  - {kind: reset, client: A, at: work, message: 2, mode: reply}
runtime: patched
digest: c9ab610f7d8a7c39
