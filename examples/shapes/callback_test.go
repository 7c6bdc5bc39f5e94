package shapes_test

import (
	"context"
	"errors"
	"testing"

	"github.com/locksim/locksim/sim"
)

// withLock runs fn under the lock, with a context that ends when the lease does.
// It releases even if ctx has ended: under ctx itself, a cancelled request would leave the lock held.
func withLock(ctx context.Context, l *keyLock, fn func(context.Context) error) error {
	grant, err := l.Acquire(ctx)
	if err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx)
	held, cancel := context.WithDeadline(ctx, grant.Until)
	defer cancel()
	return errors.Join(fn(held), l.Release(ctx))
}

func TestCallback(t *testing.T) {
	sim.Check(t, onRedis(func(n *sim.Node) sim.Lock {
		l := newKeyLock(n)
		return sim.FromFunc(func(ctx context.Context, body func(context.Context, sim.Grant) error) error {
			return withLock(ctx, l, func(held context.Context) error { return body(held, sim.Grant{}) })
		})
	}), sim.Seed(1), sim.Cases(10))
}
