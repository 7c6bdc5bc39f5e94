version: 3
clients: 2
ttl: 30s
rounds: 2
faults:
  - {kind: pause, client: A, at: before-write, for: 45s}
runtime: patched
digest: 6f4180698d3cd36c
