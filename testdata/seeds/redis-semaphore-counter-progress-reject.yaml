version: 4
protocol: redis-semaphore-counter
clients: 2
ttl: 30s
faults:
  - {kind: reject, client: A, at: release, for: 45s}
found: {seed: 1, case: 55}
verdicts: {exclusion: n/a, lease: n/a, token: n/a, data: n/a, notice: n/a, retention: n/a, handover: broken, progress: broken, deadline: ok}
digest: ef4e4e6621259372
