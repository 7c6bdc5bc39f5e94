package redis

import (
	"context"
	"time"

	"github.com/locksim/locksim/protocols/retry"
	"github.com/locksim/locksim/sim"
)

// nx is the lock that Redis's manual describes: SET NX PX with a random value,
// which scripts compare before they extend or delete the key.
type nx struct {
	key   *key
	owner string // of the current hold

	// The steps that the variants replace, one each.
	newOwner func() string
	take     func(ctx context.Context, owner string) (token int64, err error)
	remove   func(ctx context.Context, owner string) error
}

func newNX(n *sim.Node) *nx {
	k := newKey(n, 0)
	return &nx{
		key:      k,
		newOwner: func() string { return retry.AttemptID(n) },
		take:     func(ctx context.Context, owner string) (int64, error) { return 0, k.take(ctx, owner) },
		remove:   k.remove,
	}
}

func (l *nx) Acquire(ctx context.Context) (sim.Grant, error) {
	n := l.key.node
	return retry.WhileBusy(ctx, n, func() (sim.Grant, error) {
		owner := l.newOwner()
		// The server starts the TTL later than this, so the key lasts at least until then.
		until := time.Now().Add(n.TTL())
		token, err := l.take(ctx, owner)
		if unanswered(err) {
			l.key.removeLater(owner)
		}
		if err != nil {
			return sim.Grant{}, err
		}
		l.owner = owner
		return sim.Grant{Token: token, Until: until}, nil
	})
}

func (l *nx) Renew(ctx context.Context) (sim.Grant, error) {
	until := time.Now().Add(l.key.node.TTL())
	if err := l.key.extend(ctx, l.owner); err != nil {
		return sim.Grant{}, err
	}
	return sim.Grant{Until: until}, nil
}

func (l *nx) Release(ctx context.Context) error {
	err := l.remove(ctx, l.owner)
	if unanswered(err) {
		l.key.removeLater(l.owner)
	}
	return err
}
