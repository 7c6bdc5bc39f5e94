version: 2
protocol: exec:python-etcd3
clients: 2
ttl: 30s
rounds: 2
faults:
  - {kind: delay, client: A, at: release, for: 45s, mode: stale}
  - {kind: reset, client: A, at: release, after: 360ms, mode: now}
found: {seed: 1, case: 1816}
verdicts: {exclusion: broken, lease: broken, token: n/a, data: broken, notice: n/a, retention: n/a, handover: ok, progress: ok, deadline: ok}
digest: 43e3b45add313532
