version: 3
clients: 2
ttl: 20s
faults:
  - {kind: overrun, client: A, at: work, for: 45s}
  - {kind: reset, client: A, at: work}
runtime: patched
digest: 884e3d93b33a75f0
