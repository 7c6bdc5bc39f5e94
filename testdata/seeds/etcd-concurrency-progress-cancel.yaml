version: 1
protocol: etcd-concurrency
clients: 2
ttl: 30s
rounds: 2
on-error: reuse
faults:
  - {kind: cancel, client: A, at: acquire, round: 2}
found: {seed: 1, case: 61}
verdicts: {exclusion: ok, lease: ok, token: n/a, data: ok, progress: broken, deadline: ok}
digest: 782b79982d68cc6d
