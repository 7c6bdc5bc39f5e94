version: 3
clients: 2
ttl: 30s
faults:
  - {kind: crash, client: A, at: after-grant, mode: silent}
runtime: patched
digest: b1094358f5954274
