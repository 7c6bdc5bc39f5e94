version: 4
protocol: redis-any-reply
clients: 2
ttl: 30s
faults:
  - {kind: reject, client: A, at: acquire, for: 45s}
found: {seed: 5, case: 2}
verdicts: {exclusion: broken, lease: broken, token: n/a, data: broken, notice: n/a, retention: n/a, handover: ok, progress: ok, deadline: ok}
digest: e539e08962b6d1bf
