version: 2
protocol: etcd-concurrency-fenced
clients: 2
ttl: 30s
rounds: 2
on-error: reuse
faults:
  - {kind: reset, client: A, at: release}
  - {kind: delay, client: A, at: acquire, for: 45s}
found: {seed: 2026, case: 657}
verdicts: {exclusion: ok, lease: ok, token: broken, data: ok, notice: ok, retention: n/a, handover: ok, progress: ok, deadline: ok}
digest: 177b2b3314a13dc5
