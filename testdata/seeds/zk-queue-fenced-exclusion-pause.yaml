version: 2
protocol: zk-queue-fenced
seed: 282878
clients: 2
ttl: 30s
rounds: 2
work: 3s
vary: true
faults:
  - {kind: pause, client: A, at: waiting, after: 2.25s, for: 45s}
found: {seed: 1, case: 3}
verdicts: {exclusion: broken, lease: ok, token: ok, data: ok, notice: ok, retention: n/a, handover: ok, progress: ok, deadline: ok}
digest: 8cabc345f1f9e1a7
