version: 1
protocol: etcd-concurrency
clients: 2
ttl: 30s
rounds: 4
patience: 30s
faults:
  - {kind: partition, client: A, at: acquire, round: 2, message: 3, for: 45s}
found: {seed: 1, case: 87}
verdicts: {exclusion: ok, lease: ok, token: n/a, data: ok, progress: ok, deadline: broken}
digest: 147332428cddaf11
