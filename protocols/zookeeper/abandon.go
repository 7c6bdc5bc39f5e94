package zookeeper

import (
	"context"

	"github.com/locksim/locksim/sim"
)

// abandon is a queue used as a try-lock, which says no and leaves its node in the
// queue. When that node's turn comes, nobody is there to release it.
type abandon struct{ *queue }

func newAbandon(q *queue) sim.Lock { return abandon{q} }

func (l abandon) Acquire(ctx context.Context) (sim.Grant, error) {
	c, err := l.join(ctx, exclusive)
	if err != nil {
		return sim.Grant{}, err
	}
	grant, blocker, err := l.claim(c)
	if err != nil {
		return l.giveUp(c, err)
	}
	if blocker != "" {
		return sim.Grant{}, sim.ErrBusy // the flaw: it should delete its node
	}
	return grant, nil
}
