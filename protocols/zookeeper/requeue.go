package zookeeper

import (
	"context"

	"github.com/locksim/locksim/sim"
)

// requeue is a queue whose waiter, once woken, starts over with a new node.
// Its old node is now first in line and nothing removes it, so it waits behind
// itself, and so does everybody else for as long as its session lives.
type requeue struct{ *queue }

func newRequeue(q *queue) sim.Lock { return requeue{q} }

func (l requeue) Acquire(ctx context.Context) (sim.Grant, error) {
	p, err := l.join(ctx, exclusive)
	if err != nil {
		return sim.Grant{}, err
	}
	grant, blocker, err := l.claim(p)
	if err == nil && blocker == "" {
		return grant, nil
	}
	if err == nil {
		err = l.watch(ctx, blocker)
	}
	if err != nil {
		return l.giveUp(p, err)
	}
	return l.Acquire(ctx) // the flaw: it should look again with p
}
