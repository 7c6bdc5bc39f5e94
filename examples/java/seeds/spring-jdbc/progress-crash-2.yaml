version: 2
protocol: exec:spring-jdbc
clients: 2
ttl: 30s
rounds: 2
faults:
  - {kind: crash, client: A, at: release, round: 2, message: 2, mode: silent}
found: {seed: 1, case: 699}
verdicts: {exclusion: ok, lease: ok, token: n/a, data: ok, notice: n/a, retention: n/a, handover: broken, progress: broken, deadline: broken}
digest: 452ec42d48f3284c
