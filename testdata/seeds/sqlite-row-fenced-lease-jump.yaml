version: 2
protocol: sqlite-row-fenced
clients: 2
ttl: 30s
faults:
  - {kind: jump, client: B, at: waiting, by: 45s}
found: {seed: 1, case: 5}
verdicts: {exclusion: broken, lease: broken, token: ok, data: ok, notice: n/a, retention: n/a, handover: ok, progress: ok, deadline: ok}
digest: dfd50458d90a079e
