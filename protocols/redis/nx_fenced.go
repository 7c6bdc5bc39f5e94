package redis

import (
	"context"

	"github.com/locksim/locksim/sim"
)

// The token is drawn in the same step that takes the key, so tokens are in the
// order of the holds.
const takeFencedScript = `
if not redis.call('SET', KEYS[1], ARGV[1], 'NX', 'PX', ARGV[2]) then return 0 end
return redis.call('INCR', KEYS[2])`

// newFenced is nx with a fencing token.
func newFenced(n *sim.Node) *nx {
	l := newNX(n)
	l.take = func(ctx context.Context, owner string) (int64, error) {
		keys := []string{l.key.name, l.key.counter()}
		token, err := l.key.client.Eval(ctx, takeFencedScript, keys, owner, n.TTL().Milliseconds()).Int64()
		if err == nil && token == 0 {
			return 0, sim.ErrBusy
		}
		return token, err
	}
	return l
}
