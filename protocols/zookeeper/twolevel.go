package zookeeper

import (
	"context"

	"github.com/locksim/locksim/sim"
)

// A twoLevel lock has a node's workers take turns at a local mutex, so that
// only one of them at a time is in ZooKeeper's queue.
type twoLevel struct {
	*queue
	// local is a channel because a wait for a sync.Mutex cannot be cancelled,
	// and holds simulated time still.
	local chan struct{}
	// holdsLocal says that this worker has the local mutex.
	holdsLocal bool
}

func newTwoLevel(q *queue) sim.Lock {
	local, _ := sim.PerNode(q.node, q.parent, func() (chan struct{}, error) { return make(chan struct{}, 1), nil })
	return &twoLevel{queue: q, local: local}
}

func (l *twoLevel) Acquire(ctx context.Context) (sim.Grant, error) {
	if ctx.Err() != nil {
		return sim.Grant{}, sim.ErrBusy
	}
	select {
	case l.local <- struct{}{}:
		l.holdsLocal = true
	case <-ctx.Done():
		return sim.Grant{}, sim.ErrBusy
	}
	grant, err := l.queue.Acquire(ctx)
	if err != nil {
		l.unlockLocal()
	}
	return grant, err
}

// Release lets the next worker in even if it fails. That worker then queues
// behind our node until deleteLater has removed it.
func (l *twoLevel) Release(ctx context.Context) error {
	defer l.unlockLocal()
	return l.queue.Release(ctx)
}

func (l *twoLevel) unlockLocal() {
	if l.holdsLocal {
		l.holdsLocal = false
		<-l.local
	}
}
