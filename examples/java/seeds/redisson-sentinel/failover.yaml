version: 5
protocol: exec:redisson-sentinel
topology: sentinel
server-config:
  - sentinel down-after-milliseconds mymaster 2000
clients: 2
ttl: 9s
work: 7s
faults:
  - {kind: failover, client: A, at: acquire, for: 1s}
