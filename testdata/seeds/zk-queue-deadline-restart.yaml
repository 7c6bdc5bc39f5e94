version: 2
protocol: zk-queue
clients: 4
ttl: 30s
work: 3s
patience: 30s
faults:
  - {kind: restart, client: B, at: before-write, for: 45s}
verdicts: {exclusion: ok, lease: ok, token: n/a, data: ok, notice: ok, retention: n/a, handover: ok, progress: ok, deadline: broken}
digest: b66cef1155a0bc9a
