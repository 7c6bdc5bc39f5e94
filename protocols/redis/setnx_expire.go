package redis

import (
	"context"

	"github.com/locksim/locksim/sim"
)

// newSetNXExpire is nx with the key and its expiry set by separate commands.
//
// The flaw: a client that dies between them leaves a key that never expires.
func newSetNXExpire(n *sim.Node) *nx {
	l := newNX(n)
	l.take = func(ctx context.Context, owner string) (int64, error) {
		set, err := l.key.client.SetNX(ctx, l.key.name, owner, 0).Result()
		if err != nil {
			return 0, err
		}
		if !set {
			return 0, sim.ErrBusy
		}
		return 0, l.key.client.PExpire(ctx, l.key.name, n.TTL()).Err()
	}
	return l
}
