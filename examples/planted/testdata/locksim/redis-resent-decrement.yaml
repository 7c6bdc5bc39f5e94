version: 3
clients: 2
ttl: 30s
work: 5s
reenter: true
faults:
  - {kind: reset, client: A, at: release, mode: reply}
runtime: patched
digest: 11d3faa25c735915
