version: 2
protocol: exec:jetcd
clients: 3
locks: [lock/b, lock]
ttl: 30s
work: 15s
found: {seed: 1, case: 142}
verdicts: {exclusion: ok, lease: ok, token: n/a, data: ok, notice: ok, retention: n/a, handover: broken, progress: ok, deadline: ok}
