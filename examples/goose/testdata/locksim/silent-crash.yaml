version: 3
clients: 2
ttl: 30s
faults:
  - {kind: crash, client: A, at: after-grant, mode: silent}
runtime: patched
digest: d4835c69c07b6f45
