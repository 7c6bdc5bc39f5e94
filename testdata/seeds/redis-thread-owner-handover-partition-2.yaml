version: 2
protocol: redis-thread-owner
clients: 2
ttl: 30s
rounds: 2
work: 12.6s
faults:
  - {kind: partition, client: A, at: acquire, message: 3, for: 45s}
found: {seed: 3, case: 129}
verdicts: {exclusion: ok, lease: ok, token: n/a, data: ok, notice: n/a, retention: n/a, handover: broken, progress: ok, deadline: ok}
digest: 7ed5e17a5d4171d9
