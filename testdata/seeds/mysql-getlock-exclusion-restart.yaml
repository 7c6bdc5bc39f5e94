version: 1
protocol: mysql-getlock
clients: 2
ttl: 30s
work: 6s
faults:
  - {kind: restart, client: B, at: acquire, for: 3s}
found: {seed: 2, case: 12}
verdicts: {exclusion: broken, lease: ok, token: n/a, data: broken, progress: ok, deadline: ok}
digest: 4df11db366791bc3
