version: 3
clients: 2
ttl: 30s
faults:
  - {kind: cancel, client: B, at: waiting}
verdicts: {exclusion: broken, lease: broken, token: n/a, data: ok, notice: ok, retention: n/a, handover: ok, progress: ok, deadline: ok}
runtime: patched
digest: ab60c49b882b2544
