version: 2
protocol: zk-private-path
clients: 2
ttl: 30s
found: {seed: 1, case: 1}
verdicts: {exclusion: broken, lease: broken, token: n/a, data: broken, notice: ok, retention: n/a, handover: ok, progress: ok, deadline: ok}
digest: 36ac9ad84eda444e
