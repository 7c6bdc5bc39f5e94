version: 2
protocol: etcd-concurrency
clients: 2
ttl: 30s
on-error: idle
faults:
  - {kind: reset, client: A, at: acquire, message: 3, mode: reply}
found: {seed: 1, case: 23}
verdicts: {exclusion: n/a, lease: n/a, token: n/a, data: n/a, notice: n/a, retention: n/a, handover: broken, progress: broken, deadline: ok}
digest: de02a44c70abf99c
