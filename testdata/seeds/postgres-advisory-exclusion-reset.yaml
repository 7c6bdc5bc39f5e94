version: 2
protocol: postgres-advisory
clients: 2
ttl: 30s
faults:
  - {kind: reset, client: A, at: work, mode: now}
found: {seed: 1, case: 4}
verdicts: {exclusion: broken, lease: ok, token: n/a, data: broken, notice: n/a, retention: n/a, handover: ok, progress: ok, deadline: ok}
digest: 909637d1cbf85d2a
