version: 2
protocol: sqlite-client-clock
clients: 2
ttl: 30s
faults:
  - {kind: skew, client: B, at: start, by: 45s}
found: {seed: 1, case: 3}
verdicts: {exclusion: broken, lease: broken, token: n/a, data: broken, notice: n/a, retention: n/a, handover: ok, progress: ok, deadline: ok}
digest: 8bde4bf6ef7591e0
