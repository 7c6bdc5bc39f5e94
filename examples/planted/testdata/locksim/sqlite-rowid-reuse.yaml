version: 3
clients: 3
ttl: 30s
work: 20s
faults:
  - {kind: pause, client: A, at: after-grant, for: 35s}
runtime: patched
digest: b001c802e50c1378
