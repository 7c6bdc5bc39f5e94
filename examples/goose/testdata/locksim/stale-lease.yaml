version: 3
clients: 3
ttl: 30s
rounds: 2
faults:
  - {kind: pause, client: A, at: acquire, round: 2, message: 6, for: 45s}
runtime: patched
digest: dcc4e362299c2114
