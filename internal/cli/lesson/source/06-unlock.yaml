title: Unlock only what is yours
intro: |
  A Redis lock is a key with an expiry, whose value names its owner. A holder whose lease has run
  out must not delete its successor's key, so it looks first:

      if GET lock == me { DEL lock }
question: Why does Redis's manual use a Lua script for that?
steps:
  - title: GET, then DEL
    text: |
      A has finished its work, and is paused just after it sends the GET. B and C are waiting.
    schedule: |
      version: 1
      protocol: redis-get-del
      clients: 3
      ttl: 30s
      work: 20s
      renew: false
      faults:
        - {kind: pause, client: A, at: release, after: 100us, for: 14s}
    expect: {lease: broken, data: broken}
    tell: data
    moral: |
      Between A's GET and its DEL, its key expired and another client set a new one, which A then
      deleted. A wrote nothing late, and yet two healthy clients held the lock at once.
  - title: Compare and delete in one step
    text: |
      Redis runs a script with no other command in between. The same schedule, with this release:

          if redis.call('GET', KEYS[1]) == ARGV[1] then return redis.call('DEL', KEYS[1]) end
    protocol: redis-nx
    expect: {exclusion: ok, lease: ok, data: ok}
    moral: |
      There is no gap left for a pause to fall into. Renewal needs the same care, and the owner's
      value must be random and new for every try.
try:
  text: |
    A now wakes before its lease runs out. How often would ordinary testing show this flaw?
  protocol: redis-get-del
  change: {from: "for: 14s", to: "for: 5s"}
  expect: {lease: ok, data: ok}
