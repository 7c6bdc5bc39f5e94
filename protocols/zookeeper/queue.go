package zookeeper

import (
	"context"
	"errors"

	"github.com/locksim/locksim/sim"
)

// A queue is ZooKeeper's standard lock. Each try creates an ephemeral
// sequential node, and holds the lock once no earlier node is left. The server
// deletes the nodes of a session that ends.
type queue struct {
	directory
	fenced bool
	held   *contender // of the current hold, or nil
}

func newQueue(n *sim.Node) (*queue, error) {
	c, err := connect(n)
	if err != nil {
		return nil, err
	}
	return &queue{directory: directory{node: n, client: c, parent: lockPath(n)}}, nil
}

func newPlain(q *queue) sim.Lock { return q }

func newFenced(q *queue) sim.Lock {
	q.fenced = true
	return q
}

func (q *queue) Acquire(ctx context.Context) (sim.Grant, error) { return q.acquire(ctx, exclusive) }

func (q *queue) acquire(ctx context.Context, mode string) (sim.Grant, error) {
	c, err := q.join(ctx, mode)
	if err != nil {
		return sim.Grant{}, err
	}
	for {
		grant, blocker, err := q.claim(c)
		if err != nil {
			return q.giveUp(c, err)
		}
		if blocker == "" {
			return grant, nil
		}
		// The blocker may have given up, not released, so look again after it goes.
		if err := q.watch(ctx, blocker); err != nil {
			return q.giveUp(c, err)
		}
	}
}

// claim takes the lock if c's turn has come, and otherwise names the contender to wait for.
func (q *queue) claim(c contender) (grant sim.Grant, blocker string, err error) {
	// Taken before the listing, so that no disconnection after it is missed.
	lost := q.client.nextLoss()
	blocker, err = q.blocker(c)
	if err != nil || blocker != "" {
		return sim.Grant{}, blocker, err
	}
	q.held = &c
	grant = sim.Grant{Session: c.session, Lost: lost}
	if q.fenced {
		// Nodes are granted in the order of their creation, and zxids only rise.
		grant.Token = c.zxid
	}
	return grant, "", nil
}

func (q *queue) Release(context.Context) error {
	if q.held == nil {
		return sim.ErrNotHeld
	}
	err := q.leave(*q.held)
	if err == nil || errors.Is(err, sim.ErrNotHeld) {
		q.held = nil
	}
	return err
}
