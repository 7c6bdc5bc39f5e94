version: 2
protocol: redis-nx
clients: 2
ttl: 30s
faults:
  - {kind: jump, client: A, at: work, by: 45s}
found: {seed: 3, case: 2}
verdicts: {exclusion: broken, lease: broken, token: n/a, data: broken, notice: n/a, retention: n/a, handover: ok, progress: ok, deadline: ok}
digest: edbc68e718211896
