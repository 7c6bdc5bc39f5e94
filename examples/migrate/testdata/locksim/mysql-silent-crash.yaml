version: 3
clients: 2
ttl: 30s
faults:
  - {kind: crash, client: A, at: after-grant, mode: silent}
runtime: patched
digest: 97b028f595affa7f
