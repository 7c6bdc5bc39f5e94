package zookeeper

import (
	"context"

	"github.com/locksim/locksim/sim"
)

// A reentrant lock follows Curator's design: one node for the whole hold, and a
// count that only the holder keeps.
type reentrant struct {
	*queue
	grant     sim.Grant
	reentries int
}

func newReentrant(q *queue) sim.Lock { return &reentrant{queue: q} }

func (l *reentrant) Acquire(ctx context.Context) (grant sim.Grant, err error) {
	l.reentries = 0
	l.grant, err = l.queue.Acquire(ctx)
	return l.grant, err
}

// Reenter asks the server, which Curator does not. A count alone would say yes
// to a holder whose session expired while it was paused.
func (l *reentrant) Reenter(context.Context) (sim.Grant, error) {
	if l.held == nil {
		return sim.Grant{}, sim.ErrNotHeld
	}
	exists, _, err := l.client.Exists(l.path(l.held.name))
	if err != nil {
		return sim.Grant{}, err
	}
	if !exists {
		return sim.Grant{}, sim.ErrNotHeld
	}
	l.reentries++
	return l.grant, nil
}

func (l *reentrant) Release(ctx context.Context) error {
	if l.reentries > 0 {
		l.reentries--
		return nil
	}
	return l.queue.Release(ctx)
}
