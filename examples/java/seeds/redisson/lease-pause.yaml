version: 2
protocol: exec:redisson
clients: 2
ttl: 30s
on-wake: reenter
faults:
  - {kind: pause, client: A, at: work, for: 45s}
found: {seed: 1, case: 316}
verdicts: {exclusion: broken, lease: broken, token: n/a, data: broken, notice: n/a, retention: n/a, handover: ok, progress: ok, deadline: ok}
digest: fc3543087dab1426
