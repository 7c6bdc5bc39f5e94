version: 1
clients: 1
workers: 2
ttl: 10s
rounds: 2
work: 8s
faults:
  - {kind: delay, client: A, at: write, mode: reply, for: 4s}
digest: 9bab445bf30ac5c7
