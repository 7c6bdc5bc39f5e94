package redis

import (
	"context"
	"time"

	"github.com/locksim/locksim/sim"
)

// watchdog is nx with a goroutine that renews each hold until it is released or lost.
// The holder learns of a loss from the grant's Valid and Lost.
type watchdog struct {
	// nx is not embedded, so that its Renew is not part of this lock.
	nx    *nx
	lease *localLease // of the current hold

	// What the variants replace, one each.
	interval time.Duration
	extend   func(ctx context.Context, owner string) error
}

func newWatchdog(n *sim.Node) *watchdog { return withWatchdog(newNX(n)) }

// newFencedWatchdog is watchdog with a fencing token.
func newFencedWatchdog(n *sim.Node) *watchdog { return withWatchdog(newFenced(n)) }

func withWatchdog(l *nx) *watchdog {
	return &watchdog{nx: l, interval: l.key.node.TTL() / 3, extend: l.key.extend}
}

func (l *watchdog) Acquire(ctx context.Context) (sim.Grant, error) {
	grant, err := l.nx.Acquire(ctx)
	if err != nil {
		return sim.Grant{}, err
	}
	n, owner := l.nx.key.node, l.nx.owner
	// The renewals are tied to the node and not to ctx, which may end before the hold does.
	l.lease = newLocalLease(n.Context(), grant.Until)
	go l.lease.keepAlive(n.TTL(), l.interval, func(ctx context.Context) error { return l.extend(ctx, owner) })
	grant.Valid = l.lease.valid
	grant.Lost = l.lease.lost()
	return grant, nil
}

// Release stops the renewals first, so that the key expires even if it cannot be deleted.
func (l *watchdog) Release(ctx context.Context) error {
	l.lease.end()
	return l.nx.Release(ctx)
}
