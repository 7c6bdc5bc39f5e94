version: 3
clients: 2
ttl: 30s
rounds: 3
work: 5s
think: 2s
linger: true
faults:
  - {kind: pause, client: A, at: after-grant, for: 32s}
  - {kind: overrun, client: A, at: work, round: 2, for: 45s}
runtime: patched
digest: cdc07b671e73a31a
