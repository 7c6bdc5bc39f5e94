version: 5
protocol: exec:redisson-cluster
topology: cluster
server-config:
  - cluster-node-timeout 2000
clients: 2
ttl: 9s
work: 7s
faults:
  - {kind: failover, client: A, at: acquire, for: 1s}
