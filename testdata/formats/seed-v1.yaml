version: 1
protocol: redlock
seed: 9
clients: 2
names: [api, cron]
workers: 2
locks: [a, b]
workload: upload
cluster: true
ttl: 8s
rounds: 3
work: 1s
think: 50ms
patience: 90s
vary: true
together: true
renew: false
recheck: true
reenter: true
shared: true
on-error: idle
faults:
  - {kind: delay, client: cron, at: acquire, round: 2, after: 1ms, message: 3, for: 9s, mode: reply, servers: [1, 4]}
  - {kind: skew, client: api, at: start, by: -2s, drift: 0.5}
  - {kind: partition, client: api, at: work, for: 1s, link: resource}
found: {seed: 7, case: 12}
clock: wall
verdicts: {exclusion: broken, token: n/a}
digest: "0123456789012345"
