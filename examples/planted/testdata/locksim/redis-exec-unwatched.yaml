version: 4
clients: 3
ttl: 30s
work: 20s
faults:
  - {kind: reject, client: A, at: release, for: 10ms, mode: read-only}
  - {kind: delay, client: A, at: release, message: 4, for: 25s}
runtime: patched
digest: ea1b3902407a7eab
