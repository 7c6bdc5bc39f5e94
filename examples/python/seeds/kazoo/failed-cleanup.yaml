version: 1
protocol: exec:kazoo
clients: 2
ttl: 30s
on-error: idle
work: 5s
faults:
  - {kind: cancel, client: B, at: waiting}
  - {kind: reset, client: B, at: waiting, message: 1}
