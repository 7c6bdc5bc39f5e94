version: 2
protocol: redis-semaphore-counter
clients: 2
ttl: 30s
faults:
  - {kind: crash, client: A, at: after-grant}
found: {seed: 1, case: 4}
verdicts: {exclusion: n/a, lease: n/a, token: n/a, data: n/a, notice: n/a, retention: n/a, handover: broken, progress: broken, deadline: ok}
digest: 18b01dcb0d419069
