title: A Redlock node restarts empty
intro: |
  Redlock needs no replicas: it holds the lock on three of five independent Redis servers, and any
  two majorities share a server, which refuses the second client.
question: What if that server crashes, and comes straight back?
steps:
  - title: The shared server forgets
    text: |
      A can reach servers 0, 1 and 2, and B can reach 2, 3 and 4. While A works, server 2 restarts.
      It does not save its keys to disk.
    schedule: |
      version: 1
      protocol: redlock
      clients: 2
      ttl: 10s
      work: 6s
      renew: false
      faults:
        - {kind: partition, client: A, at: start, servers: [3, 4], mode: refuse, for: 25s}
        - {kind: partition, client: B, at: start, servers: [0, 1], mode: refuse, for: 25s}
        - {kind: restart, client: A, at: work, after: 1s, servers: [2], mode: forget, for: 1s}
    expect: {lease: broken, data: broken}
    tell: lease
    moral: |
      Server 2 voted twice, and an update was lost. A majority is safe only while its members
      remember their votes.
  - title: Stay down for a TTL
    text: |
      The same schedule, but the server stays down for longer than the TTL: `for: 11s`.
    change: {from: "for: 1s", to: "for: 11s"}
    expect: {exclusion: ok, lease: ok, data: ok}
    moral: |
      By the time that it votes again, every lease that it forgot has run out. So whatever restarts
      a Redlock server must wait for the longest TTL in use, unless the server syncs each write to disk.
try:
  text: |
    The server comes straight back, but with its keys. Is that safe too?
  change: {from: "mode: forget, for: 11s", to: "mode: keep, for: 1s"}
  expect: {lease: ok, data: ok}
