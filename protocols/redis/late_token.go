package redis

import (
	"context"

	"github.com/locksim/locksim/sim"
)

// newLateToken is the fenced nx with its token drawn by a second command.
//
// The flaw: a client that stalls between the two draws its token after its
// successor has, so the stale holder has the higher one and the fence lets it in.
func newLateToken(n *sim.Node) *nx {
	l := newNX(n)
	l.take = func(ctx context.Context, owner string) (int64, error) {
		if err := l.key.take(ctx, owner); err != nil {
			return 0, err
		}
		return l.key.client.Incr(ctx, l.key.counter()).Result()
	}
	return l
}
