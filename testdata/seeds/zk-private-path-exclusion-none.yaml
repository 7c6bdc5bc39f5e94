version: 1
protocol: zk-private-path
clients: 2
ttl: 30s
found: {seed: 1, case: 1}
verdicts: {exclusion: broken, lease: broken, token: n/a, data: broken, progress: ok, deadline: ok}
digest: 869302b53c08b8d9
