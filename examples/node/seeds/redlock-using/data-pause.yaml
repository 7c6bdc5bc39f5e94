version: 1
protocol: exec:redlock-using
clients: 2
ttl: 2s
faults:
  - {kind: pause, client: A, at: before-write, for: 3s}
