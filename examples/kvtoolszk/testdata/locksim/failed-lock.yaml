version: 3
clients: 2
ttl: 30s
faults:
  - {kind: reset, client: B, at: acquire, message: 3}
runtime: patched
digest: c25886d8b33795c2
