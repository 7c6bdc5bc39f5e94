version: 4
protocol: redis-thread-owner
clients: 2
ttl: 30s
rounds: 2
faults:
  - {kind: reject, client: A, at: release, for: 1s, mode: out-of-memory}
found: {seed: 1, case: 252}
verdicts: {exclusion: ok, lease: ok, token: n/a, data: ok, notice: n/a, retention: n/a, handover: broken, progress: ok, deadline: ok}
digest: acad7b800f6703c0
