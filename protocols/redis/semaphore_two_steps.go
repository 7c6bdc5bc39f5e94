package redis

import (
	"context"

	"github.com/locksim/locksim/sim"
)

const (
	countHoldersScript = dropExpired + `
return redis.call('ZCARD', KEYS[1])`

	addHolderScript = readClock + addHolder
)

// newTwoStepSemaphore counts the holders in one request, and adds itself in the next.
// Between the two, others can see the same free permit.
func newTwoStepSemaphore(n *sim.Node) *semaphore {
	s := newSemaphore(n)
	s.take = func(ctx context.Context, owner string) error {
		holders, err := s.client.Eval(ctx, countHoldersScript, []string{s.name}).Int()
		if err != nil {
			return err
		}
		if holders >= permits {
			return sim.ErrBusy
		}
		return s.client.Eval(ctx, addHolderScript, []string{s.name}, owner, n.TTL().Milliseconds()).Err()
	}
	return s
}
