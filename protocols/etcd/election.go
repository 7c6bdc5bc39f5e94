package etcd

import (
	"context"

	"go.etcd.io/etcd/client/v3/concurrency"

	"github.com/locksim/locksim/sim"
)

// electionLock adapts concurrency.Election: the leader holds the lock. Like the
// library's example, it believes that it leads as soon as Campaign returns nil.
type electionLock struct {
	sessionKeeper
	election *concurrency.Election
}

func (l *electionLock) Acquire(ctx context.Context) (sim.Grant, error) {
	fresh, err := l.refresh(ctx)
	if err != nil {
		return sim.Grant{}, err
	}
	if fresh {
		l.election = concurrency.NewElection(l.session, key(l.node))
	}
	if err := l.election.Campaign(ctx, l.node.Name()); err != nil {
		return sim.Grant{}, err
	}
	return sim.Grant{Session: int64(l.session.Lease())}, nil
}

func (l *electionLock) Release(ctx context.Context) error { return l.election.Resign(ctx) }
