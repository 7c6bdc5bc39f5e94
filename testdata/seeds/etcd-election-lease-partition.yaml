version: 2
protocol: etcd-election
seed: 202844
clients: 3
ttl: 30s
rounds: 2
work: 15s
together: true
faults:
  - {kind: partition, client: B, at: waiting, for: 45s}
verdicts: {exclusion: broken, lease: broken, token: n/a, data: broken, notice: n/a, retention: n/a, handover: ok, progress: ok, deadline: ok}
digest: 5762ce95a8739f27
