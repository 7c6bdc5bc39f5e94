package redsync_test

import (
	"context"
	"errors"
	"time"

	"github.com/go-redsync/redsync/v4"
	"github.com/go-redsync/redsync/v4/redis/goredis/v9"

	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/servers/redis"
)

// protocol is redsync as its README uses it.
func protocol(options ...redsync.Option) sim.Protocol {
	return sim.Protocol{
		Servers: []sim.Server{redis.Server()},
		TTL:     8 * time.Second, // redsync's default expiry, which Open leaves alone
		Open: func(n *sim.Node) (sim.Lock, error) {
			pool := goredis.NewPool(redis.Client(n))
			return lock{redsync.New(pool).NewMutex(n.LockName(), options...)}, nil
		},
	}
}

type lock struct{ mutex *redsync.Mutex }

func (l lock) Acquire(ctx context.Context) (sim.Grant, error) {
	err := l.mutex.LockContext(ctx)
	if taken(err) {
		err = sim.ErrBusy
	}
	return sim.Grant{Until: l.mutex.Until()}, err
}

func (l lock) Renew(ctx context.Context) (sim.Grant, error) {
	_, err := l.mutex.ExtendContext(ctx)
	if taken(err) {
		err = sim.ErrNotHeld
	}
	return sim.Grant{Until: l.mutex.Until()}, err
}

func (l lock) Release(ctx context.Context) error {
	_, err := l.mutex.UnlockContext(ctx)
	if taken(err) || errors.Is(err, redsync.ErrLockAlreadyExpired) {
		return sim.ErrNotHeld
	}
	return err
}

func taken(err error) bool { return errors.As(err, new(*redsync.ErrTaken)) }
