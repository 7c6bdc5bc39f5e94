version: 3
protocol: etcd-election
seed: 313498
clients: 3
names: [node, nOde, nODe]
ttl: 15s
rounds: 6
work: 7.5s
think: 1.5s
patience: 15s
vary: true
together: true
renew: false
shared: true
faults:
  - {kind: partition, client: nODe, at: release, round: 4, for: 7.5s, mode: request}
  - {kind: overrun, client: nODe, at: work, round: 3, for: 45s}
runtime: patched
verdicts: {exclusion: broken, lease: broken, token: n/a, data: broken, notice: n/a, retention: ok, handover: ok, progress: ok, deadline: ok}
digest: ec95fb41fed5f2a0
