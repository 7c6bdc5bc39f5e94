version: 2
protocol: etcd-concurrency
clients: 2
ttl: 30s
rounds: 2
work: 15s
on-error: reuse
faults:
  - {kind: delay, client: A, at: release, for: 10.5s}
  - {kind: reset, client: A, at: release, after: 20ms, mode: now}
verdicts: {exclusion: broken, lease: broken, token: n/a, data: broken, notice: ok, retention: n/a, handover: ok, progress: ok, deadline: ok}
digest: 37b0ebbcd6eb4853
