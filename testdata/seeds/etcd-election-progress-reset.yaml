version: 1
protocol: etcd-election
clients: 2
ttl: 30s
faults:
  - {kind: reset, client: A, at: release}
verdicts: {exclusion: ok, lease: ok, token: n/a, data: ok, progress: broken, deadline: ok}
digest: 9d7df94e92e87bd7
