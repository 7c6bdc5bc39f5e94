version: 1
protocol: go-zookeeper
clients: 2
ttl: 30s
faults:
  - {kind: reset, client: B, at: acquire, message: 3}
found: {seed: 11, case: 18}
verdicts: {exclusion: ok, lease: ok, token: n/a, data: ok, progress: broken, deadline: broken}
digest: f77ee0bc2054974e
