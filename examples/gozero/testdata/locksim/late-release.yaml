version: 3
clients: 2
ttl: 30s
rounds: 2
work: 6s
faults:
  - {kind: delay, client: A, at: release, for: 45s, mode: stale}
verdicts: {exclusion: broken, lease: broken, token: n/a, data: broken, notice: n/a, retention: n/a, handover: ok, progress: ok, deadline: ok}
runtime: patched
digest: 13221f22f67afc4e
