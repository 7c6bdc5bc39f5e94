version: 2
protocol: zk-queue
clients: 2
ttl: 30s
faults:
  - {kind: pause, client: A, at: before-write, for: 45s}
found: {seed: 1, case: 2}
verdicts: {exclusion: broken, lease: ok, token: n/a, data: broken, notice: ok, retention: n/a, handover: ok, progress: ok, deadline: ok}
digest: 0ea35c5578101ab7
