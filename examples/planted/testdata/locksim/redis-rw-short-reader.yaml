version: 3
clients: 2
ttl: 30s
ttls: [30s, 5s]
rounds: 2
work: 1s
shared: true
faults:
  - {kind: overrun, client: A, at: work, round: 2, for: 20s}
runtime: patched
digest: fa43d1df53fd92d9
