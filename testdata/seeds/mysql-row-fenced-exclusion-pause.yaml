version: 2
protocol: mysql-row-fenced
clients: 2
ttl: 30s
faults:
  - {kind: pause, client: A, at: write, for: 45s}
found: {seed: 1, case: 4}
verdicts: {exclusion: broken, lease: ok, token: ok, data: ok, notice: n/a, retention: n/a, handover: ok, progress: ok, deadline: ok}
digest: d3ef3430ecc8d6ed
