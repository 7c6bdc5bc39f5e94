package kvtoolsredis_test

import (
	"context"
	"errors"

	"github.com/kvtools/redis"
	"github.com/kvtools/valkeyrie/store"

	"github.com/locksim/locksim/examples/internal/kvtools"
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
			return lock{&kvtools.Lock{Store: kv, Key: n.LockName(), Options: options}}, nil
		},
	}
}

// A lock adds the two errors by which this store says that the hold was gone.
type lock struct{ *kvtools.Lock }

func (l lock) Release(ctx context.Context) error {
	err := l.Lock.Release(ctx)
	if errors.Is(err, store.ErrKeyNotFound) || errors.Is(err, store.ErrKeyModified) {
		return sim.ErrNotHeld
	}
	return err
}
