version: 2
protocol: etcd-concurrency
clients: 2
ttl: 30s
rounds: 2
on-error: reuse
faults:
  - {kind: cancel, client: A, at: acquire, round: 2}
found: {seed: 1, case: 61}
verdicts: {exclusion: ok, lease: ok, token: n/a, data: ok, notice: ok, retention: n/a, handover: broken, progress: broken, deadline: ok}
digest: e69f1b1c9abd7459
