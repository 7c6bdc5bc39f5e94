version: 1
protocol: etcd-election
clients: 2
ttl: 30s
rounds: 2
work: 15s
on-error: reuse
faults:
  - {kind: delay, client: A, at: release, for: 10.5s}
  - {kind: reset, client: A, at: release, after: 20ms, mode: now}
verdicts: {exclusion: broken, lease: broken, token: n/a, data: broken, progress: ok, deadline: ok}
digest: f3ccc109cff0b5c3
