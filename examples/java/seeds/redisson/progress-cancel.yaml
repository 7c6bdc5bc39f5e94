version: 2
protocol: exec:redisson
clients: 2
workers: 2
ttl: 10s
faults:
  - {kind: cancel, client: A, at: acquire}
found: {seed: 1, case: 546}
verdicts: {exclusion: ok, lease: ok, token: n/a, data: ok, notice: n/a, retention: n/a, handover: broken, progress: broken, deadline: ok}
digest: 2d39d9b5fb6ae70c
