version: 2
protocol: exec:redisson
clients: 2
ttl: 30s
rounds: 2
faults:
  - {kind: reset, client: A, at: release}
found: {seed: 1, case: 8}
verdicts: {exclusion: ok, lease: ok, token: n/a, data: ok, notice: n/a, retention: n/a, handover: broken, progress: ok, deadline: ok}
digest: 02fc427e486741d9
