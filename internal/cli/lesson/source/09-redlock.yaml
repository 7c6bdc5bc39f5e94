title: The Redlock debate
intro: |
  Redlock sets the same key on five independent Redis servers, and holds the lock if three say yes.
  Any two majorities share a server, which should refuse the second client. Its critics say that
  clocks, slow networks and pauses each break it; its defenders disagree.
question: Which of the three really do?
steps:
  - title: A clock jump breaks it
    text: |
      A can reach servers 0, 1 and 2, and B can reach 2, 3 and 4. While A works, the clock of server
      2 jumps forward.
    schedule: |
      version: 1
      protocol: redlock
      clients: 2
      ttl: 10s
      work: 6s
      renew: false
      faults:
        - {kind: partition, client: A, at: start, servers: [3, 4], mode: refuse, for: 20s}
        - {kind: partition, client: B, at: start, servers: [0, 1], mode: refuse, for: 20s}
        - {kind: jump, client: A, at: work, after: 2s, servers: [2], by: 15s}
    expect: {lease: broken, data: broken}
    tell: lease
    moral: |
      Redis expires keys by its wall clock. The one server that the majorities shared dropped A's key early.
  - title: A version check saves the data
    text: |
      Redlock has no fencing token to give, since no server sees every grant. But the resource can
      keep a version, and accept a write only if that has not changed since the writer read it. The
      same schedule:
    protocol: redlock-versioned
    expect: {lease: broken, data: ok}
    rejected: B
    moral: |
      The lock still failed. The second write was rejected, so no update was lost.
  - title: A slow reply does not break it
    text: |
      The replies of three servers are slow to reach A. If A counted its TTL from them, it would still
      be working when its keys expired.
    schedule: |
      version: 1
      protocol: redlock
      clients: 2
      ttl: 10s
      work: 8.5s
      renew: false
      faults:
        - {kind: delay, client: A, at: acquire, message: 3, servers: [0], mode: reply, for: 1.8s}
        - {kind: delay, client: A, at: acquire, message: 3, servers: [1], mode: reply, for: 1.8s}
        - {kind: delay, client: A, at: acquire, message: 3, servers: [2], mode: reply, for: 1.8s}
    expect: {exclusion: ok, lease: ok, data: ok}
    moral: |
      Redlock counts from before its first request, so the delay came out of A's lease, and A stopped in time.
  - title: A pause after the grant does
    text: |
      That count covers only the time up to A's last look at it.
    schedule: |
      version: 1
      protocol: redlock
      clients: 2
      ttl: 10s
      work: 2s
      faults:
        - {kind: pause, client: A, at: before-write, for: 15s}
    expect: {lease: ok, data: broken}
    tell: data
    moral: |
      This is lesson 1 again. Five servers do no better than one.
  - title: The version check again
    text: |
      The same schedule, with the versioned resource.
    protocol: redlock-versioned
    expect: {exclusion: broken, data: ok}
    rejected: A
    moral: |
      It is the resource that keeps the data safe. The lock only makes wasted work rare.
try:
  text: |
    A is now paused before it has checked its lease and read. Does it write?
  protocol: redlock
  change: {from: "at: before-write", to: "at: after-grant"}
  expect: {data: ok}
