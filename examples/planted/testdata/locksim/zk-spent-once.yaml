version: 3
clients: 2
ttl: 30s
rounds: 3
work: 20s
faults:
  - {kind: reset, client: A, at: work, mode: now}
  - {kind: pause, client: A, at: after-grant, round: 2, for: 45s}
runtime: patched
digest: 19094dfb19774e3c
