version: 3
clients: 2
ttl: 30s
faults:
  - {kind: skew, client: A, at: start, by: -45s}
verdicts: {exclusion: broken, lease: broken, token: n/a, data: ok, notice: ok, retention: n/a, handover: ok, progress: ok, deadline: ok}
runtime: patched
digest: 71e20b3cc27be499
