version: 1
protocol: zk-abandon
clients: 2
ttl: 30s
found: {seed: 1, case: 1}
verdicts: {exclusion: ok, lease: ok, token: n/a, data: ok, progress: broken, deadline: ok}
digest: 4217394280aad380
