version: 2
protocol: etcd-blind-delete
clients: 2
ttl: 30s
rounds: 4
work: 6s
faults:
  - {kind: pause, client: A, at: before-write, for: 45s}
found: {seed: 1, case: 6}
verdicts: {exclusion: broken, lease: broken, token: n/a, data: broken, notice: n/a, retention: n/a, handover: ok, progress: ok, deadline: ok}
digest: 5c4376de3bb042ed
