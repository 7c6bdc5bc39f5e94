version: 2
protocol: mysql-getlock
clients: 2
ttl: 30s
faults:
  - {kind: reset, client: A, at: work, mode: now}
found: {seed: 1, case: 6}
verdicts: {exclusion: broken, lease: ok, token: n/a, data: broken, notice: n/a, retention: n/a, handover: ok, progress: ok, deadline: ok}
digest: 954d9308cfc2af02
