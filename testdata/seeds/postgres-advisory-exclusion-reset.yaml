version: 1
protocol: postgres-advisory
clients: 2
ttl: 30s
faults:
  - {kind: reset, client: A, at: work, mode: now}
found: {seed: 1, case: 4}
verdicts: {exclusion: broken, lease: ok, token: n/a, data: broken, progress: ok, deadline: ok}
digest: f1a4b3e1ebc8a722
