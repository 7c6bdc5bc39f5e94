# etcd's client gives up on a lease at the instant of a keep-alive.
version: 2
protocol: etcd-concurrency
seed: 93993
clients: 3
names: [api, api-2, API]
locks: ['orders:eu-2026']
ttl: 30s
rounds: 6
work: 600ms
think: 1.5s
patience: 9s
shared: true
faults:
  - {kind: delay, client: api-2, at: acquire, message: 3, for: 45s, mode: reply}
  - {kind: delay, client: API, at: acquire, message: 2, for: 75s, mode: stale}
verdicts: {exclusion: ok, lease: ok, token: n/a, data: ok, notice: ok, retention: n/a, handover: ok, progress: ok, deadline: ok}
digest: 7fc8f6fcddfc6025
