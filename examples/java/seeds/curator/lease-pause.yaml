version: 2
protocol: exec:curator
clients: 2
ttl: 30s
on-wake: reenter
faults:
  - {kind: pause, client: A, at: work, for: 45s}
found: {seed: 1, case: 121}
verdicts: {exclusion: broken, lease: broken, token: n/a, data: ok, notice: ok, retention: n/a, handover: ok, progress: ok, deadline: ok}
