version: 2
protocol: redis-thread-owner
clients: 2
ttl: 30s
faults:
  - {kind: pause, client: A, at: acquire, message: 3, for: 45s}
found: {seed: 1, case: 92}
verdicts: {exclusion: ok, lease: ok, token: n/a, data: ok, notice: n/a, retention: n/a, handover: broken, progress: ok, deadline: ok}
digest: 92c0367fdfbb613b
