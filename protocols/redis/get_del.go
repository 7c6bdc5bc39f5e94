package redis

import (
	"context"
	"errors"

	goredis "github.com/redis/go-redis/v9"

	"github.com/locksim/locksim/sim"
)

// newGetDel is nx with a release that takes two commands.
//
// The flaw: between the GET and the DEL the key can expire and go to somebody
// else, whose hold the DEL then ends.
func newGetDel(n *sim.Node) *nx {
	l := newNX(n)
	l.remove = func(ctx context.Context, owner string) error {
		holder, err := l.key.client.Get(ctx, l.key.name).Result()
		if err != nil && !errors.Is(err, goredis.Nil) {
			return err
		}
		if holder != owner {
			return sim.ErrNotHeld
		}
		return l.key.client.Del(ctx, l.key.name).Err()
	}
	return l
}
