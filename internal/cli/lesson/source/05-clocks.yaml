title: Whose clock says that the lease is over?
intro: |
  A lock can be a row in a database, with an expiry time. A client that wants it deletes the row if
  it has expired, and inserts its own:

      DELETE FROM locks WHERE name = :name AND expires < :now
question: Does it matter where the time comes from?
steps:
  - title: Each client uses its own clock
    text: |
      Nobody is paused. While B waits for the lock, its clock steps forward, as a clock may when it
      is corrected or set by hand.
    schedule: |
      version: 1
      protocol: sqlite-client-clock
      clients: 2
      ttl: 30s
      work: 10s
      renew: false
      faults:
        - {kind: skew, client: B, at: waiting, after: 4s, by: 45s}
    expect: {lease: broken, data: broken}
    tell: data
    moral: |
      B compared a time from A's clock with a time from its own, and deleted a live row. `lease` is
      broken: unlike in lesson 1, the lock itself is at fault.
  - title: The database's clock decides
    text: |
      The same schedule, with the expiry both written and compared by the database.
    protocol: sqlite-row
    expect: {exclusion: ok, lease: ok, data: ok}
    moral: |
      B's clock no longer matters. Compare only times from one clock, and let a client measure its
      own lease on its monotonic clock, which never steps.
try:
  text: |
    Now it is the database's clock that steps. What does this lock still have to trust?
  change: {from: "kind: skew", to: "kind: jump"}
  expect: {lease: broken}
