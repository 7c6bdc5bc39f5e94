# A paused node writes a request and, when a timer fires, its cancellation.
version: 2
protocol: etcd-cas
seed: 209618
clients: 3
locks: [a.b, a.b.c]
ttl: 8s
rounds: 6
work: 1.6s
think: 8ms
faults:
  - {kind: pause, client: A, at: work, round: 4, for: 6s}
  - {kind: reset, client: C, at: acquire, round: 3, mode: now}
  - {kind: skew, client: C, at: start, by: 20s}
  - {kind: pause, client: C, at: acquire, for: 9.6s}
  - {kind: reset, client: A, at: acquire, mode: now}
  - {kind: pause, client: B, at: acquire, round: 6, message: 2, for: 12s}
verdicts: {exclusion: ok, lease: ok, token: n/a, data: ok, notice: n/a, retention: n/a, handover: ok, progress: ok, deadline: ok}
digest: a603caf499d7e494
