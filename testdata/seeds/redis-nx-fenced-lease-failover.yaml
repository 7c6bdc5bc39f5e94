version: 2
protocol: redis-nx-fenced
clients: 3
locks: [job-1, job-10]
ttl: 5s
rounds: 3
work: 2.5s
faults:
  - {kind: failover, client: A, at: acquire, for: 12.5s}
found: {seed: 1, case: 7}
verdicts: {exclusion: ok, lease: broken, token: broken, data: ok, notice: n/a, retention: n/a, handover: ok, progress: ok, deadline: ok}
digest: b112289e53087227
