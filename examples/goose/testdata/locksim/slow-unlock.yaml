version: 3
clients: 2
ttl: 30s
faults:
  - {kind: pause, client: A, at: before-write, for: 45s}
runtime: patched
digest: 28e453f6ff03668d
