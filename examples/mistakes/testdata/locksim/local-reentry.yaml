version: 3
clients: 2
ttl: 30s
work: 20s
reenter: true
faults:
  - {kind: pause, client: A, at: after-grant, for: 45s}
runtime: patched
digest: 24bc6df11ac82d18
