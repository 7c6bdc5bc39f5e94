package shapes_test

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	"github.com/locksim/locksim/sim"
)

// A renewedLock extends its key from a goroutine that nothing can stop.
type renewedLock struct {
	*keyLock
	held atomic.Pointer[string] // the owner's value, between Acquire and Release
}

func newRenewedLock(key *keyLock) *renewedLock {
	l := &renewedLock{keyLock: key}
	go func() {
		for range time.Tick(l.ttl / 3) {
			owner := l.held.Load()
			if owner != nil {
				extendIfOwner.Run(context.Background(), l.client, []string{l.key}, *owner, l.ttl.Milliseconds())
			}
		}
	}()
	return l
}

// Acquire gives no Until, since the holder counts on the renewer.
func (l *renewedLock) Acquire(ctx context.Context) (sim.Grant, error) {
	_, err := l.keyLock.Acquire(ctx)
	if err == nil {
		l.held.Store(new(l.owner))
	}
	return sim.Grant{}, err
}

func (l *renewedLock) Release(ctx context.Context) error {
	l.held.Store(nil)
	return l.keyLock.Release(ctx)
}

// The goroutine stops with its node, and is ended with the case.
func TestRenewerThatNeverExits(t *testing.T) {
	sim.Check(t, onRedis(func(n *sim.Node) sim.Lock { return newRenewedLock(newKeyLock(n)) }), sim.Seed(1), sim.Cases(10))
}
