version: 4
protocol: exec:curator-read-write
clients: 2
ttl: 30s
work: 13.5s
patience: 10.125s
faults:
  - {kind: reject, client: B, at: acquire, message: 8, for: 45s}
found: {seed: 1, case: 495}
verdicts: {exclusion: ok, lease: ok, token: n/a, data: ok, notice: ok, retention: n/a, handover: broken, progress: broken, deadline: ok}
digest: f380251f4090e2e2
