version: 2
protocol: zk-queue-fenced
clients: 3
ttl: 10s
rounds: 2
work: 2s
faults:
  - {kind: failover, client: A, at: work, after: 1s, for: 3s, mode: kill}
  - {kind: failover, client: B, at: work, round: 2, for: 3s, mode: isolate}
verdicts: {exclusion: ok, lease: ok, token: ok, data: ok, notice: ok, retention: n/a, handover: ok, progress: ok, deadline: broken}
digest: 813098c8ae7da81f
