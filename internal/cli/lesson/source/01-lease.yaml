title: A lease expires under a paused holder
intro: |
  Two clients, A and B, each take an order: get the lock, read a counter, work, write the counter
  plus one, release. So that a crashed holder cannot block the others for ever, the lock is a
  lease: the server takes it back after a time to live (TTL).
question: What if the holder has not crashed, but is only slow?
steps:
  - title: A paused holder loses an update
    text: |
      The schedule below runs on a real etcd, on simulated time. Just before A writes, its process
      freezes, as it might for garbage collection, swapping or a virtual machine's migration.
    schedule: |
      version: 1
      protocol: etcd-cas
      clients: 2
      ttl: 30s
      work: 5s
      faults:
        - {kind: pause, client: A, at: before-write, for: 45s}
    expect: {exclusion: broken, lease: ok, data: broken}
    tell: data
    moral: |
      etcd did nothing wrong: `lease` is ok, because B got in only after A's time was up. But a
      frozen process cannot notice that. Two clients believed at once that they held the lock, which
      breaks `exclusion`, and one overwrote the other's update, which breaks `data`.
  - title: The obvious fix is a longer lease
    text: |
      The same schedule, with `ttl: 60s`.
    change: {from: "ttl: 30s", to: "ttl: 60s"}
    expect: {exclusion: ok, lease: ok, data: ok}
    moral: |
      The lease outlasts this pause, so B waits its turn and both orders count. The price is that a
      crashed holder now blocks everyone for twice as long.
try:
  text: |
    Does the fix still work?
  change: {from: "for: 45s", to: "for: 90s"}
  expect: {data: broken}
