version: 4
protocol: etcd-election
clients: 2
ttl: 30s
on-error: idle
faults:
  - {kind: compact, client: B, at: acquire, after: 6ms}
verdicts: {exclusion: ok, lease: ok, token: n/a, data: ok, notice: n/a, retention: n/a, handover: broken, progress: broken, deadline: ok}
digest: 2c716ece5edc6d30
