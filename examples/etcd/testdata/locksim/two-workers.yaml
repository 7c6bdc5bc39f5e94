version: 1
clients: 1
workers: 2
digest: 9d93fb4ffead00d5
