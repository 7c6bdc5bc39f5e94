version: 4
protocol: exec:redisson
seed: 82652
clients: 2
workers: 2
ttl: 30s
rounds: 2
faults:
  - {kind: reset, client: A, at: acquire, round: 2, visit: 2, mode: reply}
found: {seed: 1, case: 1321}
verdicts: {exclusion: ok, lease: ok, token: n/a, data: ok, notice: n/a, retention: n/a, handover: broken, progress: ok, deadline: ok}
digest: d538b7df6c61f9f6
