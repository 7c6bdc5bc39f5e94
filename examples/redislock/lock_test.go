package redislock_test

import (
	"context"
	"errors"
	"time"

	"github.com/bsm/redislock"

	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/servers/redis"
)

// protocol is bsm/redislock as its README uses it, with each node's options.
func protocol(options func(*sim.Node) *redislock.Options) sim.Protocol {
	return sim.Protocol{
		Servers: []sim.Server{redis.Server()},
		Open: func(n *sim.Node) (sim.Lock, error) {
			locker := redislock.New(redis.Client(n))
			return &lock{locker: locker, key: n.LockName(), ttl: n.TTL(), options: options(n)}, nil
		},
	}
}

type lock struct {
	locker  *redislock.Client
	key     string
	ttl     time.Duration
	options *redislock.Options
	held    *redislock.Lock
}

// Acquire needs no Until: it tries once, so its lease is a TTL from the call.
func (l *lock) Acquire(ctx context.Context) (_ sim.Grant, err error) {
	l.held, err = l.locker.Obtain(ctx, l.key, l.ttl, l.options)
	return sim.Grant{}, translate(err, redislock.ErrNotObtained, sim.ErrBusy)
}

func (l *lock) Renew(ctx context.Context) (sim.Grant, error) {
	return sim.Grant{}, translate(l.held.Refresh(ctx, l.ttl, nil), redislock.ErrNotObtained, sim.ErrNotHeld)
}

func (l *lock) Release(ctx context.Context) error {
	return translate(l.held.Release(ctx), redislock.ErrLockNotHeld, sim.ErrNotHeld)
}

// translate returns to if err is from, and otherwise err.
func translate(err, from, to error) error {
	if errors.Is(err, from) {
		return to
	}
	return err
}
