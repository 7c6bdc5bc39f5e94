version: 2
protocol: redis-nx-fenced
clients: 2
ttl: 30s
faults:
  - {kind: jump, client: A, at: work, by: 45s}
found: {seed: 3, case: 2}
verdicts: {exclusion: broken, lease: broken, token: ok, data: ok, notice: n/a, retention: n/a, handover: ok, progress: ok, deadline: ok}
digest: 88c6585195884296
