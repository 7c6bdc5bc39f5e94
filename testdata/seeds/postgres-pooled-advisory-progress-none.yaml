version: 1
protocol: postgres-pooled-advisory
clients: 2
workers: 2
ttl: 30s
rounds: 2
found: {seed: 1, case: 3}
verdicts: {exclusion: broken, lease: broken, token: n/a, data: broken, progress: broken, deadline: ok}
digest: 1cd894ce4387acd9
