version: 2
protocol: redis-thread-owner
seed: 979512
clients: 2
ttl: 30s
on-wake: reenter
faults:
  - {kind: pause, client: A, at: work, for: 45s}
found: {seed: 1, case: 99}
verdicts: {exclusion: broken, lease: broken, token: n/a, data: broken, notice: n/a, retention: n/a, handover: ok, progress: ok, deadline: ok}
digest: a40690ff55b837cd
