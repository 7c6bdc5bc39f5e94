version: 1
protocol: exec:redis-py-asyncio
clients: 2
ttl: 4s
faults:
  - {kind: pause, client: A, at: before-write, for: 9s}
