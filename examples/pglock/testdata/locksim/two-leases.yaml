version: 3
clients: 2
ttls: [30s, 5s]
work: 10s
runtime: patched
digest: f11ebe44174d673f
