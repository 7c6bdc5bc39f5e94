version: 2
protocol: mysql-getlock
clients: 2
ttl: 30s
work: 6s
faults:
  - {kind: restart, client: B, at: acquire, for: 3s}
found: {seed: 2, case: 12}
verdicts: {exclusion: broken, lease: ok, token: n/a, data: broken, notice: n/a, retention: n/a, handover: ok, progress: ok, deadline: ok}
digest: 5e5a0a40cd80ff7f
