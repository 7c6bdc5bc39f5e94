version: 4
protocol: exec:redlock
clients: 2
ttl: 30s
linger: true
faults:
  - {kind: overrun, client: A, at: work, for: 90s}
  - {kind: delay, client: A, at: renew, visit: 2, for: 45s, mode: reply}
  - {kind: skew, client: A, at: renew, visit: 2, after: 120ms, by: -45s}
found: {seed: 1, case: 2769}
verdicts: {exclusion: ok, lease: broken, token: n/a, data: ok, notice: n/a, retention: n/a, handover: ok, progress: ok, deadline: broken}
digest: 5d5fcb0f183369ad
