version: 2
protocol: redis-get-del
clients: 2
ttl: 30s
rounds: 2
work: 15s
faults:
  - {kind: pause, client: A, at: release, message: 2, for: 45s}
found: {seed: 3, case: 5}
verdicts: {exclusion: broken, lease: broken, token: n/a, data: ok, notice: n/a, retention: n/a, handover: ok, progress: ok, deadline: ok}
digest: a914177e630bc12c
