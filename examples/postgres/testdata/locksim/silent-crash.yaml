version: 1
faults:
  - {kind: crash, client: A, at: after-grant, mode: silent}
digest: abf829e9ed895def
