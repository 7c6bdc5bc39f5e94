version: 2
protocol: redis-slow-watchdog
clients: 2
ttl: 30s
faults:
  - {kind: overrun, client: A, at: work, for: 45s}
found: {seed: 1, case: 2}
verdicts: {exclusion: ok, lease: ok, token: n/a, data: ok, notice: ok, retention: broken, handover: ok, progress: ok, deadline: ok}
digest: e0b1c4eeee417128
