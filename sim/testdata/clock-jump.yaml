version: 1
work: 5s
faults:
  - {kind: jump, client: A, at: after-grant, by: 45s}
