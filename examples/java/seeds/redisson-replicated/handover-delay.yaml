version: 2
protocol: exec:redisson-replicated
clients: 2
ttl: 30s
rounds: 2
faults:
  - {kind: delay, client: A, at: acquire, message: 5, for: 45s}
found: {seed: 1, case: 55}
verdicts: {exclusion: ok, lease: ok, token: n/a, data: ok, notice: n/a, retention: n/a, handover: broken, progress: ok, deadline: ok}
