version: 4
protocol: exec:curator
clients: 2
ttl: 30s
faults:
  - {kind: reject, client: A, at: release, for: 45s}
found: {seed: 1, case: 65}
verdicts: {exclusion: ok, lease: ok, token: n/a, data: ok, notice: ok, retention: n/a, handover: broken, progress: broken, deadline: ok}
