version: 3
clients: 2
ttl: 30s
work: 8s
faults:
  - {kind: pause, client: A, at: after-grant, for: 45s}
runtime: patched
digest: a5be45f6a2bb640d
