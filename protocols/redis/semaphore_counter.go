package redis

import (
	"context"
	"time"

	goredis "github.com/redis/go-redis/v9"

	"github.com/locksim/locksim/protocols/retry"
	"github.com/locksim/locksim/sim"
)

// A counterSemaphore keeps only the number of its holders. That does not say who they
// are, so nothing can take back the permit of one that has died.
type counterSemaphore struct {
	node   *sim.Node
	client goredis.UniversalClient
	name   string
}

func newCounterSemaphore(n *sim.Node) *counterSemaphore {
	return &counterSemaphore{node: n, client: connect(n, 0), name: "holders:" + n.LockName()}
}

// counterProtocol declares that a release cannot tell whose permit it frees, so that a second would free another's.
func counterProtocol(name string) sim.Protocol {
	p := semaphoreProtocol(name, newCounterSemaphore)
	p.ReliableRelease, p.ReleaseOnce = false, true
	return p
}

const countUpScript = `
if tonumber(redis.call('GET', KEYS[1]) or 0) >= tonumber(ARGV[1]) then return 0 end
return redis.call('INCR', KEYS[1])`

func (s *counterSemaphore) Acquire(ctx context.Context) (sim.Grant, error) {
	return retry.WhileBusy(ctx, s.node, func() (sim.Grant, error) {
		until := time.Now().Add(s.node.TTL())
		holders, err := s.client.Eval(ctx, countUpScript, []string{s.name}, permits).Int()
		if err == nil && holders == 0 {
			err = sim.ErrBusy
		}
		return sim.Grant{Until: until}, err
	})
}

func (s *counterSemaphore) Release(ctx context.Context) error {
	return s.client.Decr(ctx, s.name).Err()
}
