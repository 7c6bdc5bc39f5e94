package redis

import (
	"context"
	"errors"

	goredis "github.com/redis/go-redis/v9"

	"github.com/locksim/locksim/sim"
)

// newBlindRenew is watchdog with a renewal that does not check the owner.
//
// The flaw: XX asks only that the key exists. A renewal that a pause has held up
// takes the key from the next holder. The stale holder's release then frees the lock,
// while the next holder's Valid still says that it holds it.
func newBlindRenew(n *sim.Node) *watchdog {
	l := newWatchdog(n)
	k := l.nx.key
	l.extend = func(ctx context.Context, owner string) error {
		err := k.client.Do(ctx, "SET", k.name, owner, "XX", "PX", n.TTL().Milliseconds()).Err()
		if errors.Is(err, goredis.Nil) {
			return sim.ErrNotHeld
		}
		return err
	}
	return l
}
