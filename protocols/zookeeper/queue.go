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
	line
	fenced bool
	held   *place
}

func newQueue(n *sim.Node) (*queue, error) {
	c, err := connect(n)
	if err != nil {
		return nil, err
	}
	return &queue{line: line{n: n, client: c, dir: lockPath(n)}}, nil
}

func plain(q *queue) sim.Lock { return q }

func fenced(q *queue) sim.Lock {
	q.fenced = true
	return q
}

func (q *queue) Acquire(ctx context.Context) (sim.Grant, error) { return q.acquire(ctx, exclusive) }

func (q *queue) acquire(ctx context.Context, mode string) (sim.Grant, error) {
	p, err := q.join(ctx, mode)
	if err != nil {
		return sim.Grant{}, err
	}
	for {
		grant, blocker, err := q.claim(p)
		if err == nil && blocker == "" {
			return grant, nil
		}
		// The blocker may have given up, not released, so look again after it goes.
		if err == nil {
			err = q.watch(ctx, blocker)
		}
		if err != nil {
			return q.giveUp(p, err)
		}
	}
}

// claim takes the lock if p's turn has come, and otherwise names the place to wait for.
func (q *queue) claim(p place) (grant sim.Grant, blocker string, err error) {
	// Taken before the listing, so that no disconnection after it is missed.
	lost := q.client.nextLoss()
	if blocker, err = q.blocker(p); err != nil || blocker != "" {
		return sim.Grant{}, blocker, err
	}
	q.held = &p
	grant = sim.Grant{Session: p.session, Lost: lost}
	if q.fenced {
		// Nodes are granted in the order of their creation, and zxids only rise.
		grant.Token = p.zxid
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
