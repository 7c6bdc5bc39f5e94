//go:build redsync403 || redsync404

package oldredsync_test

import (
	"context"
	"errors"

	"github.com/go-redsync/redsync/v4"

	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/servers/redis"
)

var protocol = sim.Protocol{
	Servers: []sim.Server{redis.Server()},
	Open: func(n *sim.Node) (sim.Lock, error) {
		locks := redsync.New(pool{redis.Client(n)})
		return lock{locks.NewMutex(n.LockName(), redsync.WithExpiry(n.TTL()))}, nil
	},
}

// These releases do not say when a lease ends, so the grants have no Until.
type lock struct{ mutex *redsync.Mutex }

func (l lock) Acquire(ctx context.Context) (sim.Grant, error) {
	err := l.mutex.LockContext(ctx)
	if errors.Is(err, redsync.ErrFailed) {
		err = sim.ErrBusy
	}
	return sim.Grant{}, err
}

func (l lock) Renew(ctx context.Context) (sim.Grant, error) {
	return sim.Grant{}, checkHeld(l.mutex.ExtendContext(ctx))
}

func (l lock) Release(ctx context.Context) error { return checkHeld(l.mutex.UnlockContext(ctx)) }

// checkHeld turns redsync's false into sim.ErrNotHeld.
func checkHeld(ok bool, err error) error {
	if !ok && err == nil {
		return sim.ErrNotHeld
	}
	return err
}
