version: 1
protocol: zk-requeue
clients: 2
ttl: 30s
found: {seed: 1, case: 1}
verdicts: {exclusion: ok, lease: ok, token: n/a, data: ok, progress: broken, deadline: ok}
digest: 635af4777f49df78
