package zookeeper

import (
	"context"

	"github.com/locksim/locksim/sim"
)

// abandon is a queue used as a try-lock, which says no and leaves its node in
// line. When that node's turn comes, nobody is there to release it.
type abandon struct{ *queue }

func newAbandon(q *queue) sim.Lock { return abandon{q} }

func (l abandon) Acquire(ctx context.Context) (sim.Grant, error) {
	p, err := l.join(ctx, exclusive)
	if err != nil {
		return sim.Grant{}, err
	}
	grant, blocker, err := l.claim(p)
	if err != nil {
		return l.giveUp(p, err)
	}
	if blocker != "" {
		return sim.Grant{}, sim.ErrBusy // the flaw: it should give up its place
	}
	return grant, nil
}
