version: 3
clients: 2
ttl: 30s
faults:
  - {kind: overrun, client: A, at: work, for: 45s}
  - {kind: partition, client: A, at: work, for: 45s}
verdicts: {exclusion: broken, lease: ok, token: n/a, data: broken, notice: broken, retention: n/a, handover: ok, progress: ok, deadline: ok}
runtime: patched
digest: 35c5b0f0724dfa16
