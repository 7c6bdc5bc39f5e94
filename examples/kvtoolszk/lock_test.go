package kvtoolszk_test

import (
	"context"

	"github.com/kvtools/valkeyrie/store"
	"github.com/kvtools/zookeeper"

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
		return &lock{kv: kv, key: n.LockName(), options: &store.LockOptions{Value: []byte(n.Name())}}, nil
	},
}

type lock struct {
	kv      store.Store
	key     string
	options *store.LockOptions
	handle  store.Locker
}

func (l *lock) Acquire(ctx context.Context) (_ sim.Grant, err error) {
	l.handle, err = l.kv.NewLock(ctx, l.key, l.options)
	if err != nil {
		return sim.Grant{}, err
	}
	lost, err := l.handle.Lock(ctx)
	return sim.Grant{Lost: lost}, err
}

func (l *lock) Release(ctx context.Context) error { return l.handle.Unlock(ctx) }
