version: 2
protocol: redis-transfer-unordered
clients: 2
locks: [checking, savings]
workload: transfer
ttl: 30s
together: true
found: {seed: 1, case: 7}
verdicts: {exclusion: ok, lease: ok, token: ok, data: n/a, notice: n/a, retention: n/a, handover: ok, progress: broken, deadline: ok}
digest: c03984640697ae27
