version: 2
protocol: redis-blind-renew
seed: 673901
clients: 3
ttl: 2s
work: 800ms
faults:
  - {kind: stall, client: B, at: acquire, message: 3, for: 1.985s}
verdicts: {exclusion: ok, lease: broken, token: n/a, data: ok, notice: ok, retention: n/a, handover: ok, progress: ok, deadline: ok}
digest: 664ffe24e8db4279
