version: 1
protocol: redlock
seed: 927302
clients: 2
ttl: 5s
rounds: 6
work: 2.5s
faults:
  - {kind: partition, client: A, at: release, for: 7.5s, mode: refuse, servers: [2]}
  - {kind: partition, client: B, at: acquire, round: 2, for: 7.5s, servers: [2, 3]}
  - {kind: restart, client: B, at: after-grant, round: 2, for: 250ms, mode: forget, servers: [1]}
found: {seed: 1, case: 21}
verdicts: {exclusion: broken, lease: broken, token: n/a, data: broken, progress: ok, deadline: ok}
digest: c915baa80d77bff1
