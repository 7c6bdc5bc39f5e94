version: 3
clients: 3
ttl: 30s
work: 5s
faults:
  - {kind: crash, client: B, at: waiting}
runtime: patched
digest: 1095455d067cbbcb
