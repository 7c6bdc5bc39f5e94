package redis

import (
	"cmp"
	"context"
	"slices"

	"github.com/locksim/locksim/sim"
)

// transferProtocol is a transfer between two accounts, each under a redis-nx-fenced of its own.
func transferProtocol(name string, acquireAll func(context.Context, *sim.Node, []sim.NamedLock) error) sim.Protocol {
	p := withToken(name, newFenced)
	p.AcquireAll = acquireAll
	return p
}

// inOrderOfName takes the locks in an order on which every client agrees. A client then waits
// only for a lock that comes after those which it holds, so no chain of waits can close.
func inOrderOfName(ctx context.Context, n *sim.Node, locks []sim.NamedLock) error {
	slices.SortFunc(locks, func(a, b sim.NamedLock) int { return cmp.Compare(a.Name, b.Name) })
	return asGiven(ctx, n, locks)
}

// asGiven takes the locks one after another. Left to itself it takes the payer's
// first, so two transfers in opposite directions can each get one of the two.
func asGiven(ctx context.Context, _ *sim.Node, locks []sim.NamedLock) error {
	for _, lock := range locks {
		if _, err := lock.Acquire(ctx); err != nil {
			return err
		}
	}
	return nil
}
