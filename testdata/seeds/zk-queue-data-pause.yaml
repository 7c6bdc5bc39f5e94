version: 1
protocol: zk-queue
clients: 2
ttl: 30s
faults:
  - {kind: pause, client: A, at: before-write, for: 45s}
found: {seed: 1, case: 2}
verdicts: {exclusion: broken, lease: ok, token: n/a, data: broken, progress: ok, deadline: ok}
digest: 03154c92c0a6d4bf
