version: 3
clients: 3
ttl: 30s
work: 3s
runtime: patched
digest: 5361b458ccc6347a
