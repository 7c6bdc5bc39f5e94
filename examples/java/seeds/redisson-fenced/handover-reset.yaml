version: 2
protocol: exec:redisson-fenced
clients: 2
ttl: 10s
rounds: 2
faults:
  - {kind: reset, client: B, at: release}
found: {seed: 1, case: 8}
verdicts: {exclusion: ok, lease: ok, token: ok, data: ok, notice: n/a, retention: n/a, handover: broken, progress: ok, deadline: ok}
