version: 2
protocol: postgres-pooled-advisory
clients: 2
workers: 2
ttl: 30s
rounds: 2
found: {seed: 1, case: 3}
verdicts: {exclusion: broken, lease: broken, token: n/a, data: broken, notice: n/a, retention: n/a, handover: broken, progress: broken, deadline: ok}
digest: ed5b12f366f5e39e
