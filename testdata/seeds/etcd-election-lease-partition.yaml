version: 1
protocol: etcd-election
seed: 202844
clients: 3
ttl: 30s
rounds: 2
work: 15s
together: true
faults:
  - {kind: partition, client: B, at: waiting, for: 45s}
verdicts: {exclusion: broken, lease: broken, token: n/a, data: broken, progress: ok, deadline: ok}
digest: 1820feb29c361b73
