version: 1
protocol: exec:python-etcd3
clients: 2
ttl: 10s
rounds: 2
work: 3s
faults:
  - {kind: delay, client: A, at: release, for: 6s}
  - {kind: reset, client: A, at: release, after: 100ms, mode: now}
