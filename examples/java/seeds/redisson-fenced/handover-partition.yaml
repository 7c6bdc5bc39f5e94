version: 2
protocol: exec:redisson-fenced
clients: 2
ttl: 10s
faults:
  - {kind: partition, client: B, at: acquire, for: 15s}
found: {seed: 1, case: 57}
verdicts: {exclusion: ok, lease: ok, token: ok, data: ok, notice: n/a, retention: n/a, handover: broken, progress: ok, deadline: ok}
