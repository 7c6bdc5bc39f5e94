version: 3
clients: 2
ttl: 30s
rounds: 2
work: 5s
think: 1ms
faults:
  - {kind: reset, client: A, at: release}
runtime: patched
digest: b863fad2e36de508
