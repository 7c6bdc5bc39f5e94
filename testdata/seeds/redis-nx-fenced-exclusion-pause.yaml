version: 2
protocol: redis-nx-fenced
clients: 2
ttl: 30s
faults:
  - {kind: pause, client: A, at: work, for: 45s}
found: {seed: 3, case: 4}
verdicts: {exclusion: broken, lease: ok, token: ok, data: ok, notice: n/a, retention: n/a, handover: ok, progress: ok, deadline: ok}
digest: d08e4096c1c312b1
