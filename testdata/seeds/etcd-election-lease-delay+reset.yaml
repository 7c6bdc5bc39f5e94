version: 2
protocol: etcd-election
clients: 2
ttl: 30s
rounds: 2
work: 15s
on-error: reuse
faults:
  - {kind: delay, client: A, at: release, for: 10.5s}
  - {kind: reset, client: A, at: release, after: 20ms, mode: now}
verdicts: {exclusion: broken, lease: broken, token: n/a, data: broken, notice: n/a, retention: n/a, handover: ok, progress: ok, deadline: ok}
digest: 4d0cd1e25955949a
