version: 3
clients: 2
ttl: 20s
together: true
on-error: reuse
faults:
  - {kind: partition, client: A, at: release, message: 3, for: 30s}
  - {kind: partition, client: B, at: waiting, for: 30s}
runtime: patched
digest: cd76eb4679d359ff
