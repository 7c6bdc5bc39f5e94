version: 3
clients: 2
ttl: 30s
faults:
  - {kind: overrun, client: A, at: work, for: 45s}
runtime: patched
digest: 734086dc6aba81ea
