version: 4
clients: 2
ttl: 30s
faults:
  - {kind: reject, client: A, at: open, message: 11, for: 45s}
runtime: patched
digest: da2950ec9758ab34
