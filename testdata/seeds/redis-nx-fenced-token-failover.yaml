version: 2
protocol: redis-nx-fenced
clients: 2
ttl: 30s
faults:
  - {kind: failover, client: B, at: waiting, for: 45s}
found: {seed: 1, case: 4}
verdicts: {exclusion: ok, lease: ok, token: broken, data: ok, notice: n/a, retention: n/a, handover: ok, progress: ok, deadline: ok}
digest: 0089cd23561993e8
