# rueidislock cuts its lease to fit the deadline of the call, which is no broken promise.
version: 3
patience: 9s
faults:
  - {kind: crash, client: A, at: write}
runtime: patched
digest: 5e568ae64d5d5ce1
