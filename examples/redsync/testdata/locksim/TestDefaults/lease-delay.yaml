version: 1
protocol: TestDefaults
clients: 2
ttl: 8s
rounds: 2
work: 3s
faults:
  - {kind: delay, client: A, at: waiting, message: 2, for: 12s, mode: stale}
found: {seed: 3, case: 5}
verdicts: {exclusion: ok, lease: broken, token: n/a, data: ok, progress: ok, deadline: ok}
digest: 8ca312253a2a18cf
