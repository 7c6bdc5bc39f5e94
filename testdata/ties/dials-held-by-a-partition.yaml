# A partition holds two dials of one pool, and its end lets both go.
version: 2
protocol: redis-nx
seed: 1024523
clients: 3
locks: [job-1, job-10]
ttl: 30s
rounds: 6
work: 600ms
think: 1.5s
reenter: true
shared: true
faults:
  - {kind: partition, client: B, at: before-write, for: 33s}
  - {kind: skew, client: C, at: start, by: -40ms}
  - {kind: reset, client: B, at: release, message: 2}
  - {kind: partition, client: A, at: start, after: 22.5s, for: 45s}
  - {kind: skew, client: A, at: acquire, round: 5, message: 5, by: 45s}
verdicts: {exclusion: ok, lease: ok, token: n/a, data: ok, notice: n/a, retention: n/a, handover: ok, progress: ok, deadline: ok}
digest: 3c64dab0a8dfac09
