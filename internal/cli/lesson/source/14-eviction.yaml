title: A full cache evicts the lock
intro: |
  Many teams keep their locks on the Redis that they already have, which is a cache. When a cache
  reaches its `maxmemory`, it makes room by evicting keys. To Redis, a lock is a key like any other.
question: Is a correct lock safe on a Redis that may evict?
steps:
  - title: The lock is evicted, and so is its counter
    text: |
      The lock and the resource are fenced, as in lesson 7. While A works, other tenants fill the
      server's memory, and it evicts the keys that were least recently used.
    schedule: |
      version: 5
      protocol: redis-nx-fenced
      clients: 2
      ttl: 30s
      work: 10s
      renew: false
      server-config:
        - |
          maxmemory 100mb
          maxmemory-policy allkeys-lru
      faults:
        - {kind: evict, client: A, at: work, after: 2s}
    expect: {lease: broken, token: broken, data: broken}
    tell: lease
    moral: |
      No client was paused, no message was lost and no server failed. Redis did what its settings
      say, and gave A no sign of it. The counter of tokens went with the lock, so B was given the
      same token as A, and the fence let both write.
  - title: Only keys that expire are evicted
    text: |
      The same schedule with the policy `volatile-lru`, which spares the keys that have no expiry.
    change: {from: allkeys-lru, to: volatile-lru}
    expect: {lease: broken, token: ok, data: ok}
    rejected: A
    moral: |
      The counter survives, so the fence saves the update. But a lock's key has an expiry, which is
      its lease. It is still evicted, and two clients still work at once.
  - title: Nothing is evicted
    text: |
      With the policy `noeviction`, a full server keeps its keys and refuses writes. So the fault is
      now a `reject`: B's requests meet a server that is out of memory.
    change:
      from: "volatile-lru\nfaults:\n  - {kind: evict, client: A, at: work, after: 2s}"
      to: "noeviction\nfaults:\n  - {kind: reject, client: B, at: acquire, mode: out-of-memory, for: 15s}"
    expect: {exclusion: ok, lease: ok, token: ok, data: ok, progress: ok}
    moral: |
      B got errors until there was room, and nobody was let in early. The policy is the whole
      server's, so keep locks on a Redis of their own, apart from any cache.
try:
  text: |
    The server now stays full for longer than the TTL. Does that cost safety, or only B's time?
  change: {from: "for: 15s", to: "for: 45s"}
  expect: {exclusion: ok, lease: ok, data: ok, progress: ok}
