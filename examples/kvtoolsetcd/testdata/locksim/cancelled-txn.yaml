version: 3
clients: 2
ttl: 30s
rounds: 7
faults:
  - {kind: cancel, client: A, at: acquire, round: 2, message: 2}
runtime: patched
digest: 2e1934afe82a8a01
