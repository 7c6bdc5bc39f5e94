version: 2
protocol: etcd-concurrency
clients: 2
ttl: 30s
work: 15s
patience: 3s
faults:
  - {kind: partition, client: B, at: waiting, for: 20s}
verdicts: {exclusion: ok, lease: ok, token: n/a, data: ok, notice: ok, retention: n/a, handover: ok, progress: ok, deadline: broken}
digest: ec20ca8cb225f931
