version: 3
clients: 2
ttl: 30s
faults:
  - {kind: overrun, client: A, at: work, for: 45s}
  - {kind: partition, client: A, at: after-grant, for: 45s}
verdicts: {exclusion: broken, lease: ok, token: n/a, data: broken, notice: broken, retention: n/a, handover: broken, progress: ok, deadline: broken}
runtime: patched
digest: 491a88baad86e102
