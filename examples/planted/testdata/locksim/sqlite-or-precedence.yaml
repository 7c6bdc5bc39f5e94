version: 3
clients: 3
locks: [a, b]
ttl: 30s
ttls: [30s, 30s, 10s]
work: 15s
faults:
  - {kind: crash, client: C, at: after-grant}
runtime: patched
digest: 0bc0840c73153d61
