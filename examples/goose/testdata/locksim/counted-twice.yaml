version: 4
clients: 2
ttl: 30s
rounds: 2
faults:
  - {kind: reject, client: A, at: work, for: 45s}
runtime: patched
digest: fde44e7da8a69510
