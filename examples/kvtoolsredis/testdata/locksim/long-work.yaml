version: 3
clients: 2
ttl: 30s
faults:
  - {kind: overrun, client: A, at: work, for: 45s}
verdicts: {exclusion: ok, lease: ok, token: n/a, data: ok, notice: ok, retention: broken, handover: broken, progress: ok, deadline: broken}
runtime: patched
digest: 4bbcfe5924b9d9cf
