title: The lost reply and the orphan
intro: |
  A ZooKeeper lock is a queue. Each client creates a numbered node, and the lowest number holds the
  lock. A node has no TTL: it lasts until it is deleted or its client's session ends, and a healthy
  client keeps its session alive, even across broken connections.

  After every run a new client, the probe, asks for the lock. If it cannot get it, `progress` is broken.
question: How can a lock be stuck for ever when nobody holds it?
steps:
  - title: A try that leaves its node
    text: |
      No fault is needed. This lock's acquire returns "busy" if its node is not the lowest, and
      forgets to delete that node.
    schedule: |
      version: 1
      protocol: zk-abandon
      clients: 2
      ttl: 10s
      work: 3s
    expect: {handover: broken, progress: broken}
    tell: progress
    moral: |
      B's node is an orphan. Its turn comes, nobody is there to release it, and B's session keeps it alive.
      (`handover` is broken too, because a lock that nobody holds turns a client away.)
  - title: A waiter that starts over
    text: |
      This lock waits. But when it is woken it calls acquire again from the top, which creates a second node.
    protocol: zk-requeue
    expect: {progress: broken}
    tell: progress
    moral: |
      B queues behind its own first node.
  - title: One node for each try
    text: |
      The same schedule, on a lock that keeps its node while it waits, and deletes it if it gives up.
    protocol: zk-queue
    expect: {exclusion: ok, progress: ok}
    moral: |
      Everyone gets a turn.
  - title: A lost reply
    text: |
      A lock with neither mistake, such as the go-zookeeper library's, can still make an orphan.
      B creates its node and asks who is ahead of it, and the connection breaks before the reply.
    schedule: |
      version: 1
      protocol: go-zookeeper
      clients: 2
      ttl: 10s
      work: 3s
      on-error: idle
      faults:
        - {kind: reset, client: B, at: acquire, message: 3, mode: reply}
    expect: {progress: broken, deadline: broken}
    tell: progress
    moral: |
      The call returned an error, but an error does not undo what the server has done. B reconnected
      to the same session, and its node stayed in the queue. (`deadline` is broken too, because this
      library's Lock cannot be told to give up.)
  - title: Find the node again
    text: |
      The same schedule, on zk-queue. It puts a new random id in each node's name. After any failure
      it keeps looking for that id, in the background, until it has deleted the node or seen that
      there is none.
    protocol: zk-queue
    expect: {exclusion: ok, progress: ok}
    moral: |
      B's try still fails, but it leaves nothing behind, and the probe gets the lock. Every way out
      of acquire must either hold the lock or remove the node.
try:
  text: |
    Now B loses the reply that names its new node. The library does put an id in the name for this
    case. Is there an orphan?
  protocol: go-zookeeper
  change: {from: "message: 3", to: "message: 2"}
  expect: {progress: ok}
