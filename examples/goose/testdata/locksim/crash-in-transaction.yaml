version: 3
clients: 2
ttl: 30s
faults:
  - {kind: crash, client: A, at: release, message: 4, mode: silent}
runtime: patched
digest: 5405e9c9130108cd
