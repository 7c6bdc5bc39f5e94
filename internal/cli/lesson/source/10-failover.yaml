title: A failover loses a Redis lock, and its token
intro: |
  A lock server can fail too, so it is run with copies, one of which takes over. Redis answers a
  client first, and sends the change to its replica afterwards. etcd and ZooKeeper answer only when
  a majority of their servers has it.
question: Does a lock survive the loss of the server that granted it?
steps:
  - title: Redis forgets the grant
    text: |
      Just after A is granted the lock, the primary is cut off from its replica, which is promoted.
      The lock and the resource are fenced, as in lesson 7.
    schedule: |
      version: 1
      protocol: redis-nx-fenced
      clients: 2
      ttl: 30s
      work: 15s
      renew: false
      faults:
        - {kind: failover, client: A, at: after-grant, for: 5s}
    expect: {lease: broken, token: broken, data: broken}
    tell: token
    moral: |
      The replica had neither A's key nor A's increment of the counter. So it let B in, and gave B the
      same token. The fence could not tell them apart, and an update was lost.
  - title: etcd keeps it
    text: |
      The same schedule, on three etcd members that lose their leader.
    protocol: etcd-cas-fenced
    expect: {exclusion: ok, lease: ok, token: ok, data: ok}
    moral: |
      A majority had A's key before A was answered, and only a member that has it can be elected.
  - title: ZooKeeper keeps it
    text: |
      The same schedule, on three ZooKeeper servers.
    protocol: zk-queue-fenced
    expect: {lease: ok, token: ok, data: ok}
    moral: |
      A ZooKeeper client that loses its connection cannot be sure of its session, so a careful one
      stops work and releases. But nobody was let in early, and the tokens went on rising. A token
      is only as durable as the store that counts it.
try:
  text: |
    The replica now has time to hear of the grant. Does Redis keep the lock?
  protocol: redis-nx-fenced
  change: {from: "at: after-grant", to: "at: work, after: 1s"}
  expect: {lease: ok, token: ok, data: ok}
