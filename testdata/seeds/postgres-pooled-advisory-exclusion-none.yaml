version: 2
protocol: postgres-pooled-advisory
clients: 2
workers: 2
ttl: 30s
found: {seed: 1, case: 4}
verdicts: {exclusion: broken, lease: broken, token: n/a, data: broken, notice: n/a, retention: n/a, handover: ok, progress: ok, deadline: ok}
digest: 5939bdc5ed4c5873
