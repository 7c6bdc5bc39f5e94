version: 2
protocol: redlock
clients: 2
ttl: 30s
work: 6s
faults:
  - {kind: partition, client: A, at: acquire, for: 45s, servers: [2, 3]}
  - {kind: restart, client: A, at: after-grant, for: 600ms, mode: forget, servers: [1]}
verdicts: {exclusion: broken, lease: broken, token: n/a, data: broken, notice: n/a, retention: n/a, handover: n/a, progress: ok, deadline: ok}
digest: ecd0ad3680f56b40
