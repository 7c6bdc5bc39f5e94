version: 2
protocol: exec:redisson
clients: 1
ttl: 5s
faults:
  - {kind: cancel, client: A, at: acquire, message: 1}
