package redis

import (
	"context"
	"errors"
	"math"
	"time"

	"github.com/locksim/locksim/protocols/retry"
	"github.com/locksim/locksim/sim"
)

// noDeadline is watchdog with a lease that ends only when a renewal is refused.
//
// The flaw: a holder that is cut off hears no refusal. Its key expires, and Valid
// and Lost go on saying that it holds the lock.
type noDeadline struct{ *watchdog }

func newNoDeadline(n *sim.Node) noDeadline { return noDeadline{newWatchdog(n)} }

func (l noDeadline) Acquire(ctx context.Context) (sim.Grant, error) {
	grant, err := l.nx.Acquire(ctx)
	if err != nil {
		return sim.Grant{}, err
	}
	never := time.Now().Add(math.MaxInt64 / 2)
	l.lease = newLocalLease(l.nx.key.node.Context(), never)
	go l.renewUntilRefused(l.lease, l.nx.owner)
	grant.Valid = l.lease.valid
	grant.Lost = l.lease.lost()
	return grant, nil
}

func (l noDeadline) renewUntilRefused(lease *localLease, owner string) {
	defer lease.end()
	for retry.Sleep(lease.ctx, l.interval) {
		if err := l.extend(lease.ctx, owner); errors.Is(err, sim.ErrNotHeld) {
			return
		}
	}
}
