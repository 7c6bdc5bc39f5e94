version: 2
protocol: redlock
clients: 2
ttl: 30s
work: 6s
faults:
  - {kind: partition, client: A, at: acquire, for: 45s, servers: [2, 3]}
  - {kind: jump, client: A, at: after-grant, by: 45s, servers: [1]}
found: {seed: 1, case: 14}
verdicts: {exclusion: broken, lease: broken, token: n/a, data: broken, notice: n/a, retention: n/a, handover: n/a, progress: ok, deadline: ok}
digest: e6e2bf3837357edf
