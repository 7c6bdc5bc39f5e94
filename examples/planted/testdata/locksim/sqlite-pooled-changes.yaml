version: 3
clients: 2
workers: 2
ttl: 30s
work: 20s
faults:
  - {kind: delay, client: A, at: waiting, after: 7s, for: 5s}
runtime: patched
digest: 1eddc3b5c6f07a09
