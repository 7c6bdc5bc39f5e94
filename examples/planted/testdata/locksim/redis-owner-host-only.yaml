version: 3
clients: 1
workers: 3
ttl: 30s
work: 20s
renew: false
linger: true
faults:
  - {kind: overrun, client: A, at: work, for: 35s}
runtime: patched
digest: af3dde9cddd7bb92
