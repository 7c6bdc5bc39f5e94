version: 1
protocol: mysql-getlock
clients: 2
ttl: 30s
faults:
  - {kind: reset, client: A, at: work, mode: now}
found: {seed: 1, case: 6}
verdicts: {exclusion: broken, lease: ok, token: n/a, data: broken, progress: ok, deadline: ok}
digest: cb8c5cf1369994f4
