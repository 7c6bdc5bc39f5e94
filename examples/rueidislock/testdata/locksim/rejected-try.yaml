version: 4
clients: 2
ttl: 30s
faults:
  - {kind: reject, client: A, at: acquire, for: 45s}
runtime: patched
digest: 474fbfc77f6b6dce
