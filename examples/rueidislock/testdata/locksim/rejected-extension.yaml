version: 4
clients: 2
ttl: 20s
linger: true
faults:
  - {kind: overrun, client: A, at: work, for: 30s}
  - {kind: reject, client: A, at: work, message: 9, for: 100µs}
runtime: patched
verdicts: {exclusion: ok, lease: broken, token: n/a, data: ok, notice: ok, retention: n/a, handover: ok, progress: ok, deadline: ok}
digest: 9466094b295c3304
