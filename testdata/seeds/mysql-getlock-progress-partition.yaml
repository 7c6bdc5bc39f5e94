version: 1
protocol: mysql-getlock
clients: 1
ttl: 30s
faults:
  - {kind: partition, client: A, at: release, for: 60s}
verdicts: {exclusion: ok, lease: ok, token: n/a, data: ok, progress: broken, deadline: ok}
digest: d14df0b891b404ba
