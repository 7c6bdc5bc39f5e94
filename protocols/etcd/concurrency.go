package etcd

import (
	"context"

	"go.etcd.io/etcd/client/v3/concurrency"

	"github.com/locksim/locksim/sim"
)

// mutexLock adapts concurrency.Mutex: one session and one Mutex, used again for
// every hold.
type mutexLock struct {
	sessionKeeper
	fenced bool
	mutex  *concurrency.Mutex
}

func (l *mutexLock) Acquire(ctx context.Context) (sim.Grant, error) {
	fresh, err := l.refresh(ctx)
	if err != nil {
		return sim.Grant{}, err
	}
	if fresh {
		l.mutex = concurrency.NewMutex(l.session, key(l.node))
	}
	if err := l.mutex.Lock(ctx); err != nil {
		return sim.Grant{}, err
	}
	grant := sim.Grant{Session: int64(l.session.Lease()), Lost: l.session.Done()}
	if l.fenced {
		grant.Token = l.mutex.Header().Revision
	}
	return grant, nil
}

func (l *mutexLock) Release(ctx context.Context) error { return l.mutex.Unlock(ctx) }
