version: 1
clients: 1
workers: 2
