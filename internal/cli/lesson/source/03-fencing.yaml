title: Fencing tokens save the data
intro: |
  A client can lose its lock without knowing, and then write. No care in the client prevents that.
question: How can the resource tell a stale holder from the current one?
steps:
  - title: Without a token
    text: |
      This is lesson 1's schedule. The resource accepts any write.
    schedule: |
      version: 1
      protocol: etcd-cas
      clients: 2
      ttl: 30s
      work: 5s
      faults:
        - {kind: pause, client: A, at: before-write, for: 45s}
    expect: {exclusion: broken, data: broken}
    tell: data
    moral: |
      Nothing in A's write says that it comes from an earlier holder than B's.
  - title: With a fencing token
    text: |
      A fencing token is a number that comes with each grant of the lock, and is higher than that of
      every grant before. etcd has one ready: the revision at which the lock's key was created. The
      client sends its token with every read and write, and the resource does this in one step:

          if token < highest { reject }
          highest = token
          read or write
    protocol: etcd-cas-fenced
    expect: {exclusion: broken, token: ok, data: ok}
    rejected: A
    moral: |
      `exclusion` is still broken: A and B both believed that they held the lock. But the resource
      had seen B's higher token, so A got an error, and can take the lock again and redo its order.
      Fencing protects only a resource that checks the token. An email that A sent would still go out.
try:
  text: |
    A is now stale for an hour. Does the fence depend on time at all?
  change: {from: "for: 45s", to: "for: 1h"}
  expect: {exclusion: broken, data: ok}
  rejected: A
