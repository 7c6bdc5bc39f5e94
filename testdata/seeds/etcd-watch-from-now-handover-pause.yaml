version: 2
protocol: etcd-watch-from-now
clients: 2
ttl: 30s
rounds: 8
faults:
  - {kind: pause, client: A, at: acquire, round: 2, message: 3, for: 45s}
found: {seed: 1, case: 99}
verdicts: {exclusion: ok, lease: ok, token: n/a, data: ok, notice: n/a, retention: n/a, handover: broken, progress: ok, deadline: ok}
digest: ead9bb06b577dbce
