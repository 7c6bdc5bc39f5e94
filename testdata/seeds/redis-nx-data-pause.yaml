version: 2
protocol: redis-nx
clients: 2
ttl: 30s
faults:
  - {kind: pause, client: A, at: write, for: 45s}
found: {seed: 3, case: 7}
verdicts: {exclusion: broken, lease: ok, token: n/a, data: broken, notice: n/a, retention: n/a, handover: ok, progress: ok, deadline: ok}
digest: 5450b30cfe6701f1
