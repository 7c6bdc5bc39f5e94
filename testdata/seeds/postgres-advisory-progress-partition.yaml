version: 1
protocol: postgres-advisory
clients: 1
ttl: 30s
faults:
  - {kind: partition, client: A, at: release, for: 60s}
verdicts: {exclusion: ok, lease: ok, token: n/a, data: ok, progress: broken, deadline: ok}
digest: 8a19de662bbd90af
