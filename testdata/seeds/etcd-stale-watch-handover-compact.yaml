version: 4
protocol: etcd-stale-watch
clients: 2
ttl: 30s
rounds: 4
faults:
  - {kind: compact, client: A, at: acquire, round: 2, message: 3}
found: {seed: 5, case: 3}
verdicts: {exclusion: ok, lease: ok, token: n/a, data: ok, notice: n/a, retention: n/a, handover: broken, progress: ok, deadline: ok}
digest: 3a6a023314b20678
