version: 3
clients: 2
ttl: 20s
faults:
  - {kind: crash, client: A, at: release, message: 4, mode: silent}
runtime: patched
digest: 3666f37bd7925e19
