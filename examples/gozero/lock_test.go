package gozero_test

import (
	"context"

	"github.com/zeromicro/go-zero/core/stores/redis"

	"github.com/locksim/locksim/sim"
	server "github.com/locksim/locksim/sim/servers/redis"
)

// protocol is go-zero's RedisLock. Each worker keeps one handle, unless newHandles
// asks for a new one for each try.
func protocol(newHandles bool) sim.Protocol {
	return sim.Protocol{
		Servers: []sim.Server{server.Server()},
		Open: func(n *sim.Node) (sim.Lock, error) {
			store, err := redis.NewRedis(redis.RedisConf{Host: n.Addr(0), Type: redis.NodeType, NonBlock: true})
			return &lock{node: n, store: store, newHandles: newHandles}, err
		},
	}
}

type lock struct {
	node       *sim.Node
	store      *redis.Redis
	newHandles bool
	handle     *redis.RedisLock
}

func (l *lock) Acquire(ctx context.Context) (sim.Grant, error) {
	if l.handle == nil || l.newHandles {
		l.handle = redis.NewRedisLock(l.store, l.node.LockName())
		l.handle.SetExpire(int(l.node.TTL().Seconds()))
	}
	won, err := l.handle.AcquireCtx(ctx)
	if err == nil && !won {
		err = sim.ErrBusy
	}
	return sim.Grant{}, err
}

func (l *lock) Release(ctx context.Context) error {
	released, err := l.handle.ReleaseCtx(ctx)
	if err == nil && !released {
		err = sim.ErrNotHeld
	}
	return err
}
