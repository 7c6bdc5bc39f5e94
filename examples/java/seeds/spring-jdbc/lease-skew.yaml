version: 2
protocol: exec:spring-jdbc
clients: 2
ttl: 30s
faults:
  - {kind: skew, client: A, at: start, by: -45s}
found: {seed: 1, case: 5}
verdicts: {exclusion: broken, lease: broken, token: n/a, data: broken, notice: n/a, retention: n/a, handover: ok, progress: ok, deadline: ok}
