version: 4
clients: 2
ttl: 30s
rounds: 3
work: 5s
faults:
  - {kind: reject, client: B, at: acquire, for: 20ms}
  - {kind: cancel, client: B, at: waiting, after: 2s}
runtime: patched
digest: c2b8b9bc2157c003
