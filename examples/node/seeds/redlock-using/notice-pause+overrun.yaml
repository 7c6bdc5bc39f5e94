version: 2
protocol: exec:redlock-using
clients: 2
ttl: 30s
faults:
  - {kind: overrun, client: A, at: work, for: 90s}
  - {kind: pause, client: A, at: work, message: 2, for: 45s}
found: {seed: 1, case: 71}
verdicts: {exclusion: broken, lease: ok, token: n/a, data: ok, notice: broken, retention: n/a, handover: ok, progress: ok, deadline: ok}
