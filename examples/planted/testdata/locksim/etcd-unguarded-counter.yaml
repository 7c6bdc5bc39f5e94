version: 3
clients: 2
ttl: 30s
faults:
  - {kind: delay, client: A, at: acquire, message: 3, for: 5s}
runtime: patched
digest: 28ad94228888e20f
