version: 2
protocol: redis-blind-renew
clients: 3
ttl: 30s
rounds: 2
work: 6s
faults:
  - {kind: pause, client: A, at: before-write, for: 45s}
found: {seed: 1, case: 53}
verdicts: {exclusion: broken, lease: broken, token: n/a, data: broken, notice: broken, retention: broken, handover: ok, progress: ok, deadline: ok}
digest: 20a391333e2fc7e2
