version: 2
protocol: redis-semaphore-two-steps
clients: 3
ttl: 30s
together: true
found: {seed: 1, case: 7}
verdicts: {exclusion: broken, lease: broken, token: n/a, data: n/a, notice: n/a, retention: n/a, handover: ok, progress: ok, deadline: ok}
digest: ee5252c661c6629b
