title: Reads must raise the fence too
intro: |
  A fenced resource remembers the highest token that it has seen, and rejects lower ones. It is
  tempting to update that mark only on writes, since reads change nothing.
question: Is it enough to fence the writes?
steps:
  - title: Only writes raise the mark
    text: |
      This time A wakes after B has read, and before B has written.
    schedule: |
      version: 1
      protocol: etcd-write-fence
      clients: 2
      ttl: 30s
      work: 10s
      renew: false
      faults:
        - {kind: pause, client: A, at: before-write, for: 25s}
    expect: {token: ok, data: broken}
    tell: data
    moral: |
      The two writes came in token order, so the resource accepted both. But B's was computed from a
      value that A had since changed.
  - title: Reads raise it too
    text: |
      The same schedule, with a resource that records the token of every read.
    protocol: etcd-cas-fenced
    expect: {token: ok, data: ok}
    rejected: A
    moral: |
      B's read shut out every earlier holder, so the value that B read stayed true until B wrote.
      A new holder must show its token before it relies on anything that it reads.
try:
  text: |
    A now wakes after B has written. Would a test with only this pause have found the flaw?
  protocol: etcd-write-fence
  change: {from: "for: 25s", to: "for: 45s"}
  expect: {data: ok}
  rejected: A
