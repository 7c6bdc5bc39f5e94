version: 3
seed: 37
clients: 2
ttl: 30s
runtime: patched
digest: 30c8e391e37c7d69
