version: 2
protocol: redis-setnx-expire
clients: 2
ttl: 30s
rounds: 3
faults:
  - {kind: crash, client: A, at: acquire, round: 2, message: 2}
found: {seed: 3, case: 8}
verdicts: {exclusion: ok, lease: ok, token: n/a, data: ok, notice: n/a, retention: n/a, handover: broken, progress: broken, deadline: ok}
digest: 8b198b91b01c8ead
