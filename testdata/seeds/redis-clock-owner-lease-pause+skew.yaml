version: 2
protocol: redis-clock-owner
clients: 3
ttl: 30s
work: 15s
faults:
  - {kind: pause, client: C, at: after-grant, for: 45s}
  - {kind: skew, client: C, at: start, by: -20ms}
found: {seed: 3, case: 10}
verdicts: {exclusion: broken, lease: broken, token: n/a, data: ok, notice: n/a, retention: n/a, handover: ok, progress: ok, deadline: ok}
digest: 1994b173ca3e0339
