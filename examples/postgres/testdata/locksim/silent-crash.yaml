version: 1
faults:
  - {kind: crash, client: A, at: after-grant, mode: silent}
digest: 3bec919e6e7a12f6
