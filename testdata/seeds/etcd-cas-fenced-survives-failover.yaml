version: 2
protocol: etcd-cas-fenced
clients: 2
ttl: 10s
rounds: 2
work: 5s
faults:
  - {kind: failover, client: A, at: work, for: 5s}
  - {kind: failover, client: B, at: work, for: 5s, mode: kill}
  - {kind: restart, client: A, at: work, round: 2, for: 2s}
verdicts: {exclusion: ok, lease: ok, token: ok, data: ok, notice: n/a, retention: n/a, handover: ok, progress: ok, deadline: ok}
digest: 879096602683d17c
