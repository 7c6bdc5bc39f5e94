version: 2
protocol: etcd-cas
clients: 2
ttl: 30s
faults:
  - {kind: pause, client: A, at: before-write, for: 45s}
found: {seed: 1, case: 2}
verdicts: {exclusion: broken, lease: ok, token: n/a, data: broken, notice: n/a, retention: n/a, handover: ok, progress: ok, deadline: ok}
digest: 12d693b91d7c7ed8
