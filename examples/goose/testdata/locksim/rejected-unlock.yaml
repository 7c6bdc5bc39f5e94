version: 4
clients: 2
ttl: 30s
faults:
  - {kind: reject, client: A, at: release, for: 45s}
runtime: patched
digest: ee4af571e11f17fb
