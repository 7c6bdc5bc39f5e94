version: 2
protocol: exec:redisson
clients: 2
ttl: 5s
on-wake: reenter
faults:
  - {kind: pause, client: A, at: work, for: 8s}
