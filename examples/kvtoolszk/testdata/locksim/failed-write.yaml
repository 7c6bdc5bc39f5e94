version: 3
clients: 2
ttl: 30s
rounds: 2
work: 6s
faults:
  - {kind: reset, client: A, at: waiting, message: 3}
verdicts: {exclusion: ok, lease: ok, token: n/a, data: ok, notice: ok, retention: n/a, handover: broken, progress: broken, deadline: broken}
runtime: patched
digest: 8ecfbe159c9290f4
