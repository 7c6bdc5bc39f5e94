version: 3
clients: 2
ttl: 30s
faults:
  - {kind: overrun, client: A, at: work, for: 60s}
  - {kind: partition, client: A, at: work, after: 1s, for: 60s, mode: refuse}
runtime: patched
digest: beea65bd7cc4edf4
