// Package kvtools adapts the lock that every store of kvtools/valkeyrie has.
package kvtools

import (
	"context"

	"github.com/kvtools/valkeyrie/store"

	"github.com/locksim/locksim/sim"
)

// A Lock uses a store as valkeyrie's example does, with a new handle for each hold.
type Lock struct {
	Store   store.Store
	Key     string
	Options *store.LockOptions

	handle store.Locker
}

// Acquire implements sim.Lock.
func (l *Lock) Acquire(ctx context.Context) (_ sim.Grant, err error) {
	l.handle, err = l.Store.NewLock(ctx, l.Key, l.Options)
	if err != nil {
		return sim.Grant{}, err
	}
	lost, err := l.handle.Lock(ctx)
	return sim.Grant{Lost: lost}, err
}

// Release implements sim.Lock.
func (l *Lock) Release(ctx context.Context) error { return l.handle.Unlock(ctx) }
