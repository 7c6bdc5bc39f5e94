version: 2
protocol: exec:python-etcd3
clients: 3
ttl: 30s
faults:
  - {kind: cancel, client: B, at: waiting}
found: {seed: 1, case: 90}
verdicts: {exclusion: ok, lease: ok, token: n/a, data: ok, notice: n/a, retention: n/a, handover: broken, progress: ok, deadline: broken}
