version: 1
protocol: postgres-advisory
clients: 2
ttl: 30s
work: 6s
faults:
  - {kind: restart, client: B, at: acquire, for: 3s}
verdicts: {exclusion: broken, lease: ok, token: n/a, data: broken, progress: ok, deadline: ok}
digest: 36ff329a5715b136
