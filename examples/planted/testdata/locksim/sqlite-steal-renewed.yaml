version: 3
clients: 2
ttl: 30s
work: 5s
linger: true
on-wake: renew
faults:
  - {kind: pause, client: A, at: work, for: 35s}
  - {kind: delay, client: B, at: acquire, after: 30s, message: 2, for: 6s}
runtime: patched
digest: 14045fcaed37ab86
