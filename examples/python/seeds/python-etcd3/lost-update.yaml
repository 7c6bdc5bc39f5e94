version: 1
protocol: exec:python-etcd3
clients: 2
ttl: 4s
faults:
  - {kind: pause, client: A, at: before-write, for: 9s}
