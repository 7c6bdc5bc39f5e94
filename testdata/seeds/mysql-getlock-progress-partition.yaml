version: 1
protocol: mysql-getlock
clients: 1
ttl: 30s
faults:
  - {kind: partition, client: A, at: release, for: 1m}
verdicts: {exclusion: ok, lease: ok, token: n/a, data: ok, progress: broken, deadline: ok}
digest: 0000000000000001
