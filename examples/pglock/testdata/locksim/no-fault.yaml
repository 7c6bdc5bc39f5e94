version: 3
clients: 2
ttl: 20s
runtime: patched
digest: f007dba06e3385b4
