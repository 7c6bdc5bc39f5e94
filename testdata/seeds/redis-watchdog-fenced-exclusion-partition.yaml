version: 2
protocol: redis-watchdog-fenced
seed: 583180
clients: 3
locks: [lock, 'lock:b']
ttl: 15s
rounds: 2
work: 7.5s
think: 150ms
faults:
  - {kind: partition, client: A, at: acquire, message: 3, for: 22.5s, mode: reply}
verdicts: {exclusion: broken, lease: ok, token: ok, data: ok, notice: ok, retention: n/a, handover: ok, progress: ok, deadline: ok}
digest: 7113e3af7e5d1e0c
