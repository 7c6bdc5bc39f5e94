version: 2
protocol: redis-thread-owner
clients: 3
ttl: 30s
rounds: 2
work: 13.5s
faults:
  - {kind: partition, client: B, at: acquire, after: 128ms, for: 45s}
found: {seed: 1, case: 18}
verdicts: {exclusion: ok, lease: ok, token: n/a, data: ok, notice: n/a, retention: n/a, handover: broken, progress: ok, deadline: ok}
digest: 7afd919f20c88960
