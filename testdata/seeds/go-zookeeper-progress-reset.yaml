version: 2
protocol: go-zookeeper
clients: 2
ttl: 30s
faults:
  - {kind: reset, client: B, at: acquire, message: 3}
found: {seed: 11, case: 18}
verdicts: {exclusion: ok, lease: ok, token: n/a, data: ok, notice: n/a, retention: n/a, handover: broken, progress: broken, deadline: broken}
digest: c7266034cddcd224
