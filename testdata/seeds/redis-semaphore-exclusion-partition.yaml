version: 2
protocol: redis-semaphore
clients: 4
ttl: 10s
rounds: 4
work: 4s
faults:
  - {kind: partition, client: A, at: acquire, message: 3, for: 11s, mode: reply}
verdicts: {exclusion: broken, lease: ok, token: n/a, data: n/a, notice: n/a, retention: n/a, handover: ok, progress: ok, deadline: ok}
digest: 0dba48b2d8b77978
