version: 2
protocol: etcd-election
clients: 2
ttl: 30s
faults:
  - {kind: reset, client: A, at: release}
verdicts: {exclusion: ok, lease: ok, token: n/a, data: ok, notice: n/a, retention: n/a, handover: broken, progress: broken, deadline: ok}
digest: 5cdd3467dd29bef7
