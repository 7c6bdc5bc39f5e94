version: 5
protocol: exec:redis-py-sentinel
topology: sentinel
server-config:
  - sentinel down-after-milliseconds mymaster 2000
clients: 2
ttl: 9s
work: 7s
renew: false
faults:
  - {kind: failover, client: A, at: acquire, for: 1s}
  # redis-py asks the sentinels only when it connects.
  - {kind: reset, client: B, at: start, after: 3s, mode: now}
