package kvtoolsetcd_test

import (
	"context"

	"github.com/kvtools/etcdv3"
	"github.com/kvtools/valkeyrie/store"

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
		return &lock{kv: kv, key: n.LockName(), options: options}, nil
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
