version: 2
protocol: exec:redisson-replicated
clients: 2
workers: 2
locks: [lock, lock1]
ttl: 30s
together: true
reenter: true
on-wake: reenter
faults:
  - {kind: pause, client: A, at: work, for: 45s}
found: {seed: 1, case: 1698}
verdicts: {exclusion: broken, lease: broken, token: n/a, data: broken, notice: n/a, retention: n/a, handover: ok, progress: ok, deadline: ok}
digest: 6c922fa0ed5222fc
