version: 2
protocol: redis-blind-renew
clients: 3
ttl: 30s
rounds: 2
work: 15s
faults:
  - {kind: pause, client: A, at: work, message: 1, for: 45s}
verdicts: {exclusion: broken, lease: broken, token: n/a, data: broken, notice: broken, retention: broken, handover: ok, progress: ok, deadline: ok}
digest: a74ffc97b4f78e2f
