version: 2
protocol: postgres-pooled-advisory
clients: 2
workers: 3
ttl: 30s
together: true
found: {seed: 1, case: 14}
verdicts: {exclusion: broken, lease: ok, token: n/a, data: broken, notice: n/a, retention: n/a, handover: ok, progress: ok, deadline: ok}
digest: f24db73d850cb9eb
