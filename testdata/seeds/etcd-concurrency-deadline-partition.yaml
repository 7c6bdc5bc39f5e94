version: 1
protocol: etcd-concurrency
clients: 2
ttl: 30s
work: 15s
patience: 3s
faults:
  - {kind: partition, client: B, at: waiting, for: 20s}
verdicts: {exclusion: ok, lease: ok, token: n/a, data: ok, progress: ok, deadline: broken}
digest: 34204e3073af5ec3
