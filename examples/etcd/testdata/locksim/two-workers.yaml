version: 1
clients: 1
workers: 2
digest: 3ddafc339418e73d
