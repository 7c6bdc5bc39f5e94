version: 1
protocol: postgres-pooled-advisory
clients: 2
workers: 2
ttl: 30s
found: {seed: 1, case: 4}
verdicts: {exclusion: broken, lease: broken, token: n/a, data: broken, progress: ok, deadline: ok}
digest: 993d52c38e472b12
