version: 2
protocol: redis-late-token
clients: 2
ttl: 30s
rounds: 5
work: 6s
faults:
  - {kind: pause, client: A, at: acquire, round: 2, message: 2, for: 45s}
found: {seed: 3, case: 14}
verdicts: {exclusion: broken, lease: ok, token: broken, data: ok, notice: n/a, retention: n/a, handover: ok, progress: ok, deadline: ok}
digest: 5fedc2c55293229e
