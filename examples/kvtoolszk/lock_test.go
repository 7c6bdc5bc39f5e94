package kvtoolszk_test

import (
	"github.com/kvtools/valkeyrie/store"
	"github.com/kvtools/zookeeper"

	"github.com/locksim/locksim/examples/internal/kvtools"
	"github.com/locksim/locksim/sim"
	server "github.com/locksim/locksim/sim/servers/zookeeper"
)

// protocol is kvtools/zookeeper as valkeyrie's example uses it, with a new handle for each hold.
// The store asks for its ConnectionTimeout as the session's timeout, and ignores a lock's TTL.
var protocol = sim.Protocol{
	Servers: []sim.Server{server.Server()},
	Lease:   sim.Session,
	Open: func(n *sim.Node) (sim.Lock, error) {
		kv, err := zookeeper.New(n.Context(), []string{n.Addr(0)}, &zookeeper.Config{ConnectionTimeout: n.TTL()})
		if err != nil {
			return nil, err
		}
		n.Cleanup(kv.Close)
		return &kvtools.Lock{Store: kv, Key: n.LockName(), Options: &store.LockOptions{Value: []byte(n.Name())}}, nil
	},
}
