title: A longer TTL, a keep-alive and a last check do not fix it
intro: |
  In lesson 1 a client was paused past the end of its lease, and then overwrote its successor's
  update. Three remedies come to mind, all in the client.
question: Can a careful client make sure that it still holds the lock when it writes?
steps:
  - title: A longer TTL
    text: |
      The TTL is twice what it was. Nothing limits the length of a pause, though.
    schedule: |
      version: 1
      protocol: etcd-cas
      clients: 2
      ttl: 60s
      work: 30s
      renew: false
      recheck: false
      faults:
        - {kind: pause, client: A, at: before-write, for: 110s}
    expect: {lease: ok, data: broken}
    moral: |
      Whatever the TTL, some pause is longer.
  - title: A keep-alive
    text: |
      With `renew: true`, a holder extends its lease while it works.
    change: {from: "renew: false", to: "renew: true"}
    expect: {lease: ok, data: broken}
    moral: |
      A keep-alive saves a holder whose work is slow. It cannot save one that is paused, because the
      code that renews is paused too.
  - title: A check just before the write
    text: |
      With `recheck: true`, a holder also renews when its work is done, and writes only if the
      server says that the lock is still its own.
    change: {from: "recheck: false", to: "recheck: true"}
    expect: {lease: ok, data: broken}
    tell: data
    moral: |
      The answer was true when it was given. The check and the write are two steps, and the pause
      fell between them.
  - title: The fix is at the resource
    text: |
      Only the resource, the thing being written, can check and write in one step. Here is the same
      schedule with a resource that does.
    protocol: etcd-cas-fenced
    expect: {data: ok}
    rejected: A
    moral: |
      It turned the late write away. Lesson 3 shows how it knew.
try:
  text: |
    Now A is never paused, but its write is slow to cross the network. Could any check in A have
    stopped it?
  protocol: etcd-cas
  change: {from: "pause, client: A, at: before-write", to: "delay, client: A, at: write"}
  expect: {data: broken}
