version: 2
protocol: exec:jetcd
clients: 2
workers: 2
ttl: 30s
rounds: 2
work: 12s
faults:
  - {kind: skew, client: A, at: acquire, round: 2, after: 12.072s, by: -45s}
found: {seed: 1, case: 345}
verdicts: {exclusion: broken, lease: ok, token: n/a, data: broken, notice: broken, retention: broken, handover: ok, progress: ok, deadline: ok}
digest: d61d0e32c1b860b9
