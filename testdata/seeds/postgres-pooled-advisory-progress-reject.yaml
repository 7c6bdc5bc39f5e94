version: 4
protocol: postgres-pooled-advisory
clients: 2
ttl: 30s
faults:
  - {kind: reject, client: A, at: release, for: 45s}
found: {seed: 5, case: 5}
verdicts: {exclusion: ok, lease: ok, token: n/a, data: ok, notice: n/a, retention: n/a, handover: broken, progress: broken, deadline: ok}
digest: 21ee9d6a15056415
