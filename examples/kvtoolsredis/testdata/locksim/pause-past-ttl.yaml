version: 3
clients: 2
ttl: 30s
faults:
  - {kind: pause, client: A, at: before-write, for: 45s}
verdicts: {exclusion: broken, lease: ok, token: n/a, data: broken, notice: ok, retention: n/a, handover: broken, progress: ok, deadline: broken}
runtime: patched
digest: cfb3924d08af8d79
