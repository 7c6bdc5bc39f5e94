version: 2
protocol: etcd-cas
clients: 2
ttl: 30s
faults:
  - {kind: delay, client: A, at: write, for: 45s}
verdicts: {exclusion: ok, lease: ok, token: n/a, data: broken, notice: n/a, retention: n/a, handover: ok, progress: ok, deadline: ok}
digest: 5680db913cc86902
