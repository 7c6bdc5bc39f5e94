version: 4
protocol: exec:kazoo
clients: 2
ttl: 30s
work: 13.5s
on-error: idle
faults:
  - {kind: reject, client: B, at: acquire, message: 6, for: 45s}
found: {seed: 1, case: 1176}
verdicts: {exclusion: ok, lease: ok, token: n/a, data: ok, notice: ok, retention: n/a, handover: broken, progress: broken, deadline: ok}
