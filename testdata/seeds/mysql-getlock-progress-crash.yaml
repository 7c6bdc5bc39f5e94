version: 2
protocol: mysql-getlock
clients: 2
ttl: 30s
faults:
  - {kind: crash, client: A, at: write, mode: silent}
found: {seed: 1, case: 2}
verdicts: {exclusion: ok, lease: ok, token: n/a, data: n/a, notice: n/a, retention: n/a, handover: ok, progress: broken, deadline: ok}
digest: 890044b85150272a
