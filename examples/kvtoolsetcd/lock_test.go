package kvtoolsetcd_test

import (
	"github.com/kvtools/etcdv3"
	"github.com/kvtools/valkeyrie/store"

	"github.com/locksim/locksim/examples/internal/kvtools"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/servers/etcd"
)

// protocol is kvtools/etcdv3 as valkeyrie's example uses it, with a new handle for each hold.
var protocol = sim.Protocol{
	Servers: []sim.Server{etcd.Server()},
	Lease:   sim.Session,
	Open: func(n *sim.Node) (sim.Lock, error) {
		kv, err := etcdv3.New(n.Context(), []string{n.Addr(0)}, nil)
		if err != nil {
			return nil, err
		}
		n.Cleanup(kv.Close)
		options := &store.LockOptions{Value: []byte(n.Name()), TTL: n.TTL()}
		return &kvtools.Lock{Store: kv, Key: n.LockName(), Options: options}, nil
	},
}
