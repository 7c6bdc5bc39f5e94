version: 2
protocol: postgres-advisory
clients: 2
ttl: 30s
work: 6s
faults:
  - {kind: restart, client: B, at: acquire, for: 3s}
verdicts: {exclusion: broken, lease: ok, token: n/a, data: broken, notice: n/a, retention: n/a, handover: ok, progress: ok, deadline: ok}
digest: f91066c4ca1b26a2
