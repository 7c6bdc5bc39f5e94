version: 2
protocol: exec:jetcd
clients: 2
ttl: 30s
faults:
  - {kind: overrun, client: A, at: work, for: 45s}
  - {kind: skew, client: A, at: work, by: -45s}
found: {seed: 1, case: 94}
verdicts: {exclusion: broken, lease: ok, token: n/a, data: ok, notice: broken, retention: broken, handover: ok, progress: ok, deadline: ok}
