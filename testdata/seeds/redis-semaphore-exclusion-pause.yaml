version: 2
protocol: redis-semaphore
clients: 4
ttl: 30s
rounds: 2
work: 13.5s
faults:
  - {kind: pause, client: A, at: renew, for: 45s}
found: {seed: 1, case: 3}
verdicts: {exclusion: broken, lease: ok, token: n/a, data: n/a, notice: n/a, retention: n/a, handover: ok, progress: ok, deadline: ok}
digest: a991a04c4971f8b4
