title: Two locks, taken in two orders
intro: |
  A transfer changes two accounts, and each account has a lock. The plain way to write it takes them
  as the transfer names them:

      lock(payer); lock(payee); move the money; unlock both

  Each lock here is the fenced Redis lock of lesson 7, and keeps all its promises.
question: What if two transfers go in opposite directions at once?
steps:
  - title: The payer's lock first
    text: |
      A moves money from checking to savings, and B from savings to checking. They start at the same
      instant, and no fault strikes.
    schedule: |
      version: 1
      protocol: redis-transfer-unordered
      clients: 2
      locks: [checking, savings]
      ttl: 10s
      work: 1s
      together: true
    expect: {exclusion: ok, lease: ok, data: n/a, handover: ok, progress: broken}
    tell: progress
    moral: |
      This is a deadlock. Neither lock did anything wrong: each had one holder, and kept the other
      client out. So every property of a single lock holds, and only the cycle of waits shows the flaw.

      The leases ended it, after a whole TTL in which nobody could use either account. Each client
      then had its second lock and had lost its first, so no money moved. Under a watchdog or a
      session nothing runs out, and the clients wait until one of them gives up.
  - title: The lower name first
    text: |
      The same schedule, with one more line before the locks are taken:

          sort the locks by name
    protocol: redis-transfer
    expect: {exclusion: ok, lease: ok, data: ok, handover: ok, progress: ok}
    moral: |
      Both asked for checking first, so the one that lost held nothing while it waited. A client now
      waits only for a lock that comes after those that it holds. Along any chain of waits the names
      rise, so the chain cannot come back to its start, however many clients and locks there are.

      Any order will do, if all the code that takes these locks uses the same one. Where that cannot
      be arranged, wait only briefly for the second lock, release the first, and try again after a
      random time.
try:
  text: |
    B now starts 20 ms after A, and the order is still wrong. Is there a deadlock? How often would a
    test that starts two transfers by hand meet it?
  protocol: redis-transfer-unordered
  change: {from: "together: true", to: "together: false"}
  expect: {progress: ok}
