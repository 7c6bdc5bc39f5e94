version: 2
protocol: zk-abandon
clients: 2
ttl: 30s
found: {seed: 1, case: 1}
verdicts: {exclusion: ok, lease: ok, token: n/a, data: ok, notice: ok, retention: n/a, handover: broken, progress: broken, deadline: ok}
digest: 59678035090fb23e
