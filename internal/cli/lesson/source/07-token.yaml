title: A token must come with the grant
intro: |
  Redis gives no fencing token, but a counter is one command away:

      SET lock me NX PX 30000
      INCR token
question: Is a number that always rises enough to make a fencing token?
steps:
  - title: SET, then INCR
    text: |
      The reply to A's SET is slow, and A is paused while it waits. (The SET is A's third message;
      two set up its connection.)
    schedule: |
      version: 1
      protocol: redis-late-token
      clients: 2
      ttl: 30s
      work: 20s
      renew: false
      faults:
        - {kind: delay, client: A, at: acquire, message: 3, mode: reply, for: 2s}
        - {kind: pause, client: A, at: acquire, after: 1s, for: 45s}
    expect: {token: broken}
    tell: token
    moral: |
      The numbers rise in the order of the INCRs, not of the grants, so the stale holder drew the
      higher one. This A looks at its lease, sees that it is over, and stops. Had it gone on, the
      fence would have let A in and shut B out.
  - title: One script does both
    text: |
      The same schedule, with the INCR inside the script that takes the key.
    protocol: redis-nx-fenced
    expect: {token: ok, data: ok}
    moral: |
      A's token was fixed when A was granted the lock, however late A heard of it. So it is lower
      than B's, and the fence would reject it. A token must be drawn in the same step as the grant.
try:
  text: |
    A now wakes before its lease runs out. Are the tokens in order?
  protocol: redis-late-token
  change: {from: "for: 45s", to: "for: 5s"}
  expect: {token: ok}
