version: 2
protocol: etcd-write-fence
clients: 2
ttl: 30s
work: 15s
faults:
  - {kind: pause, client: A, at: write, for: 27s}
found: {seed: 1, case: 4}
verdicts: {exclusion: broken, lease: ok, token: ok, data: broken, notice: n/a, retention: n/a, handover: ok, progress: ok, deadline: ok}
digest: 15790c6324c37241
