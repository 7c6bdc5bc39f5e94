version: 2
protocol: redis-thread-owner
clients: 2
ttl: 30s
rounds: 2
faults:
  - {kind: delay, client: A, at: acquire, message: 3, for: 45s, mode: stale}
found: {seed: 1, case: 6}
verdicts: {exclusion: ok, lease: ok, token: n/a, data: ok, notice: n/a, retention: n/a, handover: broken, progress: ok, deadline: ok}
digest: 488245d4654b4361
