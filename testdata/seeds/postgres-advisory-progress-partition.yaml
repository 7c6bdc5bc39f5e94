version: 2
protocol: postgres-advisory
clients: 1
ttl: 30s
faults:
  - {kind: partition, client: A, at: release, for: 60s}
verdicts: {exclusion: ok, lease: ok, token: n/a, data: ok, notice: n/a, retention: n/a, handover: ok, progress: broken, deadline: ok}
digest: dd35fc2e7be3c3c5
