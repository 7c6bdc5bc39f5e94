version: 2
protocol: redis-thread-owner
clients: 1
ttl: 30s
rounds: 2
work: 12.6s
faults:
  - {kind: partition, client: A, at: release, for: 45s}
found: {seed: 1, case: 574}
verdicts: {exclusion: ok, lease: broken, token: n/a, data: ok, notice: n/a, retention: n/a, handover: ok, progress: ok, deadline: broken}
digest: 8e6864b4a8c8a4b5
