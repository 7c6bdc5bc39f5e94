package redis

import (
	"context"
	"time"

	goredis "github.com/redis/go-redis/v9"

	"github.com/locksim/locksim/protocols/retry"
	"github.com/locksim/locksim/sim"
)

// permits is how many may hold each of the semaphores at once.
const permits = 2

// A semaphore is a sorted set of its holders. Each is scored by the end of its lease on the server's
// clock, so a holder that dies loses its own permit, and no client's clock has a say.
type semaphore struct {
	node   *sim.Node
	client goredis.UniversalClient
	name   string
	owner  string // of the current hold

	// take is the step that the variant replaces.
	take func(ctx context.Context, owner string) error
}

func newSemaphore(n *sim.Node) *semaphore {
	s := &semaphore{node: n, client: connect(n, 0), name: "permits:" + n.LockName()}
	s.take = s.takeIfFree
	return s
}

// semaphoreProtocol is singleServer for a lock with several permits.
func semaphoreProtocol[L sim.Lock](name string, open func(*sim.Node) L) sim.Protocol {
	p := singleServer(name, open)
	p.Permits = permits
	return p
}

// The scripts take the owner's value and the TTL in milliseconds.
const (
	readClock = `
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)`

	dropExpired = readClock + `
redis.call('ZREMRANGEBYSCORE', KEYS[1], '-inf', now - 1)`

	addHolder = `
redis.call('ZADD', KEYS[1], now + ARGV[2], ARGV[1])
return 1`

	// The count and the addition are one step, so no other client can come between them.
	takePermitScript = dropExpired + `
if redis.call('ZCARD', KEYS[1]) >= tonumber(ARGV[3]) then return 0 end` + addHolder

	// A holder that is still in the set has been counted all along, even if its time is up.
	extendPermitScript = readClock + `
if not redis.call('ZSCORE', KEYS[1], ARGV[1]) then return 0 end` + addHolder
)

func (s *semaphore) takeIfFree(ctx context.Context, owner string) error {
	taken, err := s.client.Eval(ctx, takePermitScript, []string{s.name}, owner, s.node.TTL().Milliseconds(), permits).Bool()
	if err == nil && !taken {
		return sim.ErrBusy
	}
	return err
}

// Acquire leaves a try that had no answer to expire. That costs one permit for one TTL.
func (s *semaphore) Acquire(ctx context.Context) (sim.Grant, error) {
	return retry.WhileBusy(ctx, s.node, func() (sim.Grant, error) {
		s.owner = retry.AttemptID(s.node)
		until := time.Now().Add(s.node.TTL())
		return sim.Grant{Until: until}, s.take(ctx, s.owner)
	})
}

func (s *semaphore) Renew(ctx context.Context) (sim.Grant, error) {
	until := time.Now().Add(s.node.TTL())
	reply := s.client.Eval(ctx, extendPermitScript, []string{s.name}, s.owner, s.node.TTL().Milliseconds())
	return sim.Grant{Until: until}, checkHeld(reply)
}

func (s *semaphore) Release(ctx context.Context) error {
	return checkHeld(s.client.Do(ctx, "ZREM", s.name, s.owner))
}
