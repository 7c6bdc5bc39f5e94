title: A full cache evicts the lock
intro: |
  Many teams keep their locks on the Redis that they already have, which is a cache. When a cache
  reaches its `maxmemory`, it makes room by evicting keys. To Redis, a lock is a key like any other.
question: Is a correct lock safe on a Redis that may evict?
steps:
  - title: The least recently used key
    text: |
      The lock is the sound one of lesson 6. While A works, other tenants fill the server's memory.
    schedule: |
      version: 5
      protocol: redis-nx
      server-config:
        - |
          maxmemory 100mb
          maxmemory-policy allkeys-lru
      clients: 2
      ttl: 30s
      work: 10s
      renew: false
      faults:
        - {kind: evict, client: A, at: work, after: 2s}
    expect: {exclusion: broken, lease: broken, data: broken}
    tell: lease
    moral: |
      No client was paused, no message was lost and no server failed. Redis did what its settings
      told it to do, and gave A no sign of it.
  - title: Only keys with a TTL
    text: |
      The policy `volatile-lru` spares keys that have no expiry, so it is often chosen for a server
      that has both a cache and data to keep.
    change: {from: allkeys-lru, to: volatile-lru}
    expect: {lease: broken, data: broken}
    moral: |
      A lock's key has an expiry, since that is its lease. So this policy takes it for cache too.
  - title: No eviction
    text: |
      The same schedule, with `maxmemory-policy noeviction`.
    change: {from: volatile-lru, to: noeviction}
    expect: {exclusion: ok, lease: ok, data: ok}
    moral: |
      TODO
try:
  text: |
    TODO
  change: {from: noeviction, to: volatile-ttl}
  expect: {lease: broken}
