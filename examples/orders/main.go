// Orders is simrun for one Redis lock, on each of three deployments. Try:
//
//	go run . run orders-sentinel --faults failover --first
//	go run . run orders --server-config cache.conf --faults evict --first
//	go run . matrix orders
package main

import (
	goredis "github.com/redis/go-redis/v9"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/servers/redis"
	"github.com/locksim/locksim/simrun"
)

func main() {
	simrun.Main(
		protocol("orders", redis.Server(), func(addrs []string) goredis.UniversalClient {
			return goredis.NewClient(&goredis.Options{Addr: addrs[0]})
		}),
		protocol("orders-sentinel", redis.Sentinel(), func(addrs []string) goredis.UniversalClient {
			return goredis.NewFailoverClient(&goredis.FailoverOptions{MasterName: "mymaster", SentinelAddrs: addrs})
		}),
		protocol("orders-cluster", redis.Cluster(), func(addrs []string) goredis.UniversalClient {
			return goredis.NewClusterClient(&goredis.ClusterOptions{Addrs: addrs})
		}),
	)
}

// protocol claims that the lease survives a failover, which it does not: Redis answers before a replica has the key.
func protocol(name string, server sim.Server, connect func(addrs []string) goredis.UniversalClient) sim.Protocol {
	return sim.Protocol{
		Name:     name,
		Servers:  []sim.Server{server},
		Promises: sim.Promises{checker.Lease: sim.ClientFaults(sim.Reject, sim.Evict, sim.Failover)},
		Open: func(n *sim.Node) (sim.Lock, error) {
			client := connect(n.Addrs(0))
			n.Cleanup(client.Close)
			return &lock{client: client, key: n.LockName(), ttl: n.TTL()}, nil
		},
	}
}
