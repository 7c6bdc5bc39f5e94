version: 2
protocol: exec:spring-jdbc
clients: 2
ttl: 30s
work: 13.5s
faults:
  - {kind: crash, client: A, at: renew, message: 3, mode: silent}
found: {seed: 1, case: 96}
verdicts: {exclusion: ok, lease: ok, token: n/a, data: n/a, notice: n/a, retention: n/a, handover: broken, progress: broken, deadline: broken}
