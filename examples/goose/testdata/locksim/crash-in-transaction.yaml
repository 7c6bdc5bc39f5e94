version: 3
clients: 2
ttl: 30s
rounds: 2
faults:
  - {kind: crash, client: A, at: acquire, round: 2, message: 6, mode: silent}
runtime: patched
digest: bb00783aae0f1b36
