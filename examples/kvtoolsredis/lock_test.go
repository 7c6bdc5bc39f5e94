package kvtoolsredis_test

import (
	"context"
	"errors"

	"github.com/kvtools/redis"
	"github.com/kvtools/valkeyrie/store"

	"github.com/locksim/locksim/sim"
	server "github.com/locksim/locksim/sim/servers/redis"
)

// protocol is kvtools/redis as valkeyrie's example uses it, with a new handle for each hold.
func protocol(codec redis.Codec) sim.Protocol {
	return sim.Protocol{
		Servers: []sim.Server{server.Server()},
		Lease:   sim.Renewed,
		Open: func(n *sim.Node) (sim.Lock, error) {
			kv, err := redis.NewWithCodec(n.Context(), []string{n.Addr(0)}, nil, codec)
			if err != nil {
				return nil, err
			}
			n.Cleanup(kv.Close)
			options := &store.LockOptions{Value: []byte(n.Name()), TTL: n.TTL()}
			return &lock{kv: kv, key: n.LockName(), options: options}, nil
		},
	}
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

func (l *lock) Release(ctx context.Context) error {
	err := l.handle.Unlock(ctx)
	if errors.Is(err, store.ErrKeyNotFound) || errors.Is(err, store.ErrKeyModified) {
		return sim.ErrNotHeld
	}
	return err
}
