package main

// examples has, by command, examples of the help that use the built-in locks.
var examples = map[string]string{
	"bench": "  simrun bench etcd-cas redis-nx\n  simrun bench zk-queue --contenders 1,4,16,64 --time 5s --json",
	"check": `  simrun check locksim-out/etcd-cas-data-pause.jsonl
  simrun check history.edn --ttl 10s
  cat service-*.jsonl | simrun check -`,
	"matrix": `  simrun matrix
  simrun matrix redis-nx redis-nx-fenced --faults pause,delay+reset
  simrun matrix --faults all --markdown --no-page`,
	"replay": `  simrun replay testdata/seeds/etcd-cas-data-pause.yaml
  simrun replay testdata/seeds/etcd-cas-data-pause.yaml --protocol etcd-cas-fenced
  simrun replay short-ttl.yaml --clock wall
  simrun replay report.html
  simrun replay lease-pause.yaml --exec 'python3 adapter.py' --server redis`,
	"run": `  simrun run etcd-cas etcd-cas-fenced --faults pause
  simrun run etcd-blind-delete --seed 7 --first
  simrun run redis-nx --depth 2
  simrun run redis-nx --faults failover
  simrun run redis-nx --topology sentinel --server-config redis.conf
  simrun run zk-queue --time 8h --seed 7 --shard 2/4 --junit results.xml
  simrun run --exec 'python3 adapter.py' --server redis`,
}
