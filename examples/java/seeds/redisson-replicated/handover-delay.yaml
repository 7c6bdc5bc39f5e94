version: 2
protocol: exec:redisson-replicated
clients: 1
ttl: 30s
rounds: 3
faults:
  - {kind: delay, client: A, at: acquire, round: 2, for: 5s, mode: reply}
verdicts: {exclusion: ok, lease: ok, token: n/a, data: ok, notice: n/a, retention: n/a, handover: broken, progress: ok, deadline: ok}
digest: acc473dd89cf1882
