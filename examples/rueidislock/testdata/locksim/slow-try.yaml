version: 3
clients: 2
ttl: 30s
faults:
  - {kind: pause, client: A, at: acquire, message: 1, for: 45s}
runtime: patched
digest: c909f5079d56c448
