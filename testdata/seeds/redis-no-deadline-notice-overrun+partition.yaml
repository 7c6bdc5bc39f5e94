version: 2
protocol: redis-no-deadline
clients: 2
ttl: 30s
faults:
  - {kind: overrun, client: A, at: work, for: 45s}
  - {kind: partition, client: A, at: after-grant, for: 45s}
found: {seed: 1, case: 11}
verdicts: {exclusion: broken, lease: ok, token: n/a, data: broken, notice: broken, retention: n/a, handover: ok, progress: ok, deadline: ok}
digest: 18dc52d95b56574d
