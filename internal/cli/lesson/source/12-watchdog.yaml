title: What a watchdog can and cannot do
intro: |
  A short TTL frees a dead holder's lock soon, but it also runs out under slow work. So many locks
  start a watchdog, which renews the lease in the background until the holder releases it.

  The holder then no longer knows when its lease ends. It asks the lock whether it still holds it
  (`Valid`), or waits to be told that it does not (`Lost`).
question: With a watchdog, can a holder still lose its lock, and will it know?
steps:
  - title: A slow holder
    text: |
      A's work takes 45 s, and the TTL is 30 s. This lock's watchdog renews every 60 s, which no
      test with short work would show.
    schedule: |
      version: 1
      protocol: redis-slow-watchdog
      clients: 2
      ttl: 30s
      faults:
        - {kind: overrun, client: A, at: work, for: 45s}
    expect: {retention: broken, data: ok}
    tell: retention
    moral: |
      A was told, and did not write, so the data is safe. But work that outlasts the TTL can never finish.
  - title: Renew three times a TTL
    text: |
      The same schedule, with a watchdog that renews every 10 s. That leaves time to try again if
      a renewal fails.
    protocol: redis-watchdog
    expect: {exclusion: ok, data: ok, retention: ok}
    moral: |
      A kept the lock past the TTL, and B waited. This is what a watchdog is for.
  - title: A holder that is cut off
    text: |
      A's work takes 70 s. After one renewal, A loses its link to Redis, but can still reach the
      resource. This watchdog reports a loss when Redis refuses a renewal, and only then.
    schedule: |
      version: 1
      protocol: redis-no-deadline
      clients: 2
      ttl: 30s
      faults:
        - {kind: overrun, client: A, at: work, for: 70s}
        - {kind: partition, client: A, at: work, after: 12s, for: 60s}
    expect: {exclusion: broken, notice: broken, data: broken}
    tell: notice
    moral: |
      No refusal could reach A, and it took silence for good news. A was running all the time, so
      its lock could have stopped it. It wrote over B's update instead.
  - title: A deadline of its own
    text: |
      The same schedule, on redis-watchdog. It reads the monotonic clock before it sends each
      renewal. If the renewal succeeds, the key lasts for at least a TTL from that reading:

          asked := time.Now()
          if renew() == nil { deadline = asked.Add(ttl) }

      A timer reports the loss at the deadline, even if a renewal is still waiting for its answer.
    protocol: redis-watchdog
    expect: {exclusion: ok, notice: ok, data: ok}
    moral: |
      A's last good renewal was at 10 s, so it was told at 40 s, before B got in. It lost the lock
      all the same, but it knew, and did not write.
  - title: A paused holder
    text: |
      The lock is still redis-watchdog. A asks whether it holds the lock, hears that it does, and
      is paused just before it writes.
    schedule: |
      version: 1
      protocol: redis-watchdog
      clients: 2
      ttl: 30s
      work: 5s
      faults:
        - {kind: pause, client: A, at: before-write, for: 45s}
    expect: {notice: ok, data: broken}
    tell: data
    moral: |
      A watchdog is part of its holder's process, so a pause stops its renewals too. `notice` is ok,
      because the lock never told A anything false. The answer went stale between the check and
      the write, as in lesson 2.
  - title: The fence is still needed
    text: |
      The same schedule and the same watchdog, with a fencing token that the resource checks.
    protocol: redis-watchdog-fenced
    expect: {exclusion: broken, data: ok}
    rejected: A
    moral: |
      The watchdog keeps a slow holder's lock, and the deadline stops a holder that is cut off. Only
      the resource can stop one that was paused.
try:
  text: |
    A is now paused in the middle of its work, and there is no fence. When it wakes, it asks the
    lock before it writes. Is the data safe this time? Can A choose where it is paused?
  protocol: redis-watchdog
  change: {from: "at: before-write", to: "at: work"}
  expect: {notice: ok, data: ok}
