version: 4
clients: 2
ttl: 30s
faults:
  - {kind: reject, client: A, at: release, for: 45s}
runtime: patched
digest: 733de5d98be788d9
