version: 2
protocol: redis-nx
clients: 2
ttl: 30s
work: 10s
renew: false
faults:
  - {kind: restart, client: A, at: work, for: 1s, mode: forget}
verdicts: {exclusion: broken, lease: broken, token: n/a, data: broken, notice: n/a, retention: n/a, handover: ok, progress: ok, deadline: ok}
digest: 8df67c71f53a58a7
