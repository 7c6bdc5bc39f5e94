version: 4
clients: 2
workers: 2
ttl: 30s
work: 8s
faults:
  - {kind: reject, client: A, at: waiting, for: 1s, mode: out-of-memory}
runtime: patched
digest: 6192dca743576295
