version: 3
clients: 2
ttl: 30s
rounds: 2
think: 70s
runtime: patched
digest: 16f8d4d49a9fe50b
