version: 3
clients: 2
ttl: 30s
work: 25s
faults:
  - {kind: delay, client: A, at: renew, for: 8s, mode: reply}
  - {kind: crash, client: A, at: work, after: 20s}
runtime: patched
digest: 30c563f80ac6268d
