version: 1
ttl: 10s
work: 4s
faults:
  - {kind: pause, client: A, at: before-write, for: 8s}
digest: decefc377b7960be
