version: 3
protocol: etcd-concurrency
seed: 7
clients: 2
ttl: 30s
faults:
  - {kind: pause, client: A, at: acquire, point: 12, for: 45s}
  - {kind: skew, client: B, at: start, zone: -8h}
runtime: patched
