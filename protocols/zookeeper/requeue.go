package zookeeper

import (
	"context"

	"github.com/locksim/locksim/sim"
)

// requeue is a queue whose waiter, once woken, starts over with a new node.
// Its old node is now first in the queue and nothing removes it, so it waits behind
// itself, and so does everybody else for as long as its session lives.
type requeue struct{ *queue }

func newRequeue(q *queue) sim.Lock { return requeue{q} }

func (l requeue) Acquire(ctx context.Context) (sim.Grant, error) {
	c, err := l.join(ctx, exclusive)
	if err != nil {
		return sim.Grant{}, err
	}
	grant, blocker, err := l.claim(c)
	if err != nil {
		return l.giveUp(c, err)
	}
	if blocker == "" {
		return grant, nil
	}
	if err := l.watch(ctx, blocker); err != nil {
		return l.giveUp(c, err)
	}
	return l.Acquire(ctx) // the flaw: it should look again with c
}
