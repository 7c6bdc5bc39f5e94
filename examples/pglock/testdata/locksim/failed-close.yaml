version: 3
clients: 2
ttl: 20s
on-error: idle
faults:
  - {kind: reset, client: A, at: release, message: 2}
runtime: patched
digest: 29d567b3f7608e88
