version: 1
protocol: exec:redisson-fenced
clients: 2
ttl: 4s
faults:
  - {kind: pause, client: A, at: before-write, for: 9s}
  - {kind: pause, client: B, at: before-write, for: 9s}
