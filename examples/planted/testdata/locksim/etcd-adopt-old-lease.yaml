version: 3
clients: 2
ttl: 30s
faults:
  - {kind: reset, client: A, at: acquire, message: 3, mode: reply}
  - {kind: overrun, client: A, at: work, for: 45s}
runtime: patched
digest: f021167d21411008
