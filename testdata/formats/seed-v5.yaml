version: 5
protocol: redis-nx
topology: sentinel
server-config:
  - |
    maxmemory 10mb
    maxmemory-policy allkeys-lru
clients: 2
ttl: 30s
faults:
  - {kind: evict, client: A, at: work}
  - {kind: stall, client: B, at: acquire, for: 45s, members: [replicas]}
