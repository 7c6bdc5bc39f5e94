version: 3
clients: 1
ttl: 30s
faults:
  - {kind: cancel, client: A, at: acquire, message: 3}
runtime: patched
verdicts: {exclusion: ok, lease: ok, token: n/a, data: n/a, notice: n/a, retention: n/a, handover: broken, progress: ok, deadline: ok}
digest: a6484f58ddb9da49
