version: 2
protocol: mysql-getlock
clients: 1
ttl: 30s
faults:
  - {kind: partition, client: A, at: release, for: 60s}
verdicts: {exclusion: ok, lease: ok, token: n/a, data: ok, notice: n/a, retention: n/a, handover: ok, progress: broken, deadline: ok}
digest: 7474f0559c22b1a9
