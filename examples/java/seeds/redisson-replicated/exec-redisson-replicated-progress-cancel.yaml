version: 2
protocol: exec:redisson-replicated
seed: 574703
clients: 3
ttl: 30s
rounds: 2
faults:
  - {kind: cancel, client: B, at: acquire, round: 2}
found: {seed: 1, case: 29}
verdicts: {exclusion: ok, lease: ok, token: n/a, data: ok, notice: n/a, retention: n/a, handover: broken, progress: broken, deadline: ok}
digest: ea3f2c892b2bc7d6
