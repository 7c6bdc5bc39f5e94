version: 4
protocol: etcd-cas
clients: 2
ttl: 30s
faults:
  - {kind: reject, client: A, at: renew, visit: 2, for: 45s, mode: out-of-memory}
  - {kind: compact, client: B, at: acquire, message: 5}
