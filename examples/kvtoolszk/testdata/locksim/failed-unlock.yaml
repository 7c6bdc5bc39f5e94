version: 3
clients: 2
ttl: 30s
faults:
  - {kind: partition, client: A, at: after-grant, for: 15s, mode: refuse}
verdicts: {exclusion: ok, lease: ok, token: n/a, data: n/a, notice: ok, retention: n/a, handover: ok, progress: broken, deadline: broken}
runtime: patched
digest: 467666bf7224403d
