package redis

import (
	"context"
	"errors"

	goredis "github.com/redis/go-redis/v9"

	"github.com/locksim/locksim/sim"
)

// newAnyReply is nx as it is often written on a client that returns the server's
// errors as replies: nil means busy, and any other reply means that the key was set.
//
// The flaw: an error is a reply too. A server that is busy or out of memory has set
// nothing, and its caller walks in beside the holder.
func newAnyReply(n *sim.Node) *nx {
	l := newNX(n)
	l.take = func(ctx context.Context, owner string) (int64, error) {
		err := l.key.take(ctx, owner)
		replied := errors.As(err, new(goredis.Error))
		if replied {
			return 0, nil
		}
		return 0, err
	}
	return l
}
