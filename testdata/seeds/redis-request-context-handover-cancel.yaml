version: 2
protocol: redis-request-context
clients: 2
ttl: 30s
faults:
  - {kind: cancel, client: A, at: work}
found: {seed: 1, case: 7}
verdicts: {exclusion: ok, lease: ok, token: n/a, data: ok, notice: ok, retention: n/a, handover: broken, progress: ok, deadline: ok}
digest: 8c6694dff024f5cb
