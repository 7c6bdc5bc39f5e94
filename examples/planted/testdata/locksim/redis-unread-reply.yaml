version: 3
clients: 3
ttl: 30s
rounds: 3
work: 5s
think: 2s
faults:
  - {kind: delay, client: A, at: acquire, for: 11s, mode: reply}
runtime: patched
digest: a75347bdfb227220
