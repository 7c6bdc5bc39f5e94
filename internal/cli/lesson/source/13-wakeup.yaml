title: The lost wake-up
intro: |
  A client that finds the lock taken need not poll. On etcd it can watch the key, and sleep until
  the key is deleted:

      while the try fails { watch the key; wait for a deletion }

  The try and the watch are two requests.
question: What if the holder releases the lock between them?
steps:
  - title: Watch from now
    text: |
      A holds the lock for a second. B tries, and is paused for two seconds as it starts its watch.
    schedule: |
      version: 1
      protocol: etcd-watch-from-now
      clients: 2
      ttl: 10s
      work: 1s
      on-error: idle
      faults:
        - {kind: pause, client: B, at: acquire, message: 4, for: 2s}
    expect: {exclusion: ok, data: ok, handover: broken, progress: ok}
    tell: handover
    moral: |
      The release did free the lock. But B's watch began after the deletion, and waited for another
      that never came, until the end of the run cut its call short. No two clients held the lock, and
      a newcomer could get it, so only `handover` shows the flaw.

      On a busy lock the next client's release wakes the sleeper. So this flaw hides under load, and
      shows when things are quiet.
  - title: Watch from the try
    text: |
      etcd numbers its changes, and each reply gives the latest number, the revision. The same
      schedule, with a watch that starts just after the revision at which the try failed:

          client.Watch(ctx, key, clientv3.WithRev(revision+1))
    protocol: etcd-cas
    expect: {exclusion: ok, data: ok, handover: ok}
    moral: |
      etcd sent B the deletion that it had missed, and B took the lock as soon as it woke.

      Every lock whose waiters sleep must close this gap. ZooKeeper reads a node and sets a watch on
      it in one request. Redis's pub/sub keeps no past messages, so a waiter must subscribe, and
      then try again before it sleeps.
try:
  text: |
    A now still holds the lock when B's watch begins. Does B wake? What must a test do to find this flaw?
  protocol: etcd-watch-from-now
  change: {from: "work: 1s", to: "work: 3s"}
  expect: {handover: ok}
