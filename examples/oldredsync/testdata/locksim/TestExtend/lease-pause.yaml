version: 1
protocol: TestExtend
clients: 2
ttl: 30s
faults:
  - {kind: pause, client: A, at: after-grant, for: 45s}
found: {seed: 1, case: 126}
verdicts: {exclusion: broken, lease: broken, token: n/a, data: ok, progress: ok, deadline: ok}
digest: 31c70c2cce7942ed
