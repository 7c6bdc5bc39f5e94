version: 3
clients: 2
workers: 2
ttl: 30s
runtime: patched
digest: 3ce79685090e21c8
