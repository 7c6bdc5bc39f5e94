package planted_test

import (
	"context"
	"time"

	"github.com/locksim/locksim/protocols/retry"
	"github.com/locksim/locksim/sim"
)

// A read-write lock: a sorted set of holders, scored by expiry. The set's own expiry is
// housekeeping. Bug: each reader sets it to its own TTL, even if another's lease is longer.
func rwShortReader(fixed bool) sim.Protocol {
	const prune = `local t = redis.call('TIME') local now = t[1]*1000 + math.floor(t[2]/1000)
redis.call('ZREMRANGEBYSCORE', KEYS[1], '-inf', '(' .. now) `
	keep := `redis.call('PEXPIRE', KEYS[1], ARGV[2]) return 1`
	if fixed {
		keep = `if redis.call('PTTL', KEYS[1]) < tonumber(ARGV[2]) then redis.call('PEXPIRE', KEYS[1], ARGV[2]) end return 1`
	}
	return onRedis(func(l *nx) sim.Lock {
		l.take = prune + `local first = redis.call('ZRANGE', KEYS[1], 0, 0)[1]
if first and (ARGV[3] == 'w' or first:sub(1,1) == 'w') then return 0 end
redis.call('ZADD', KEYS[1], now + ARGV[2], ARGV[3] .. ARGV[1]) ` + keep
		l.extend = prune + `if redis.call('ZADD', KEYS[1], 'XX', 'CH', now + ARGV[2], 'r' .. ARGV[1], now + ARGV[2], 'w' .. ARGV[1]) == 0
and not redis.call('ZSCORE', KEYS[1], 'r' .. ARGV[1]) and not redis.call('ZSCORE', KEYS[1], 'w' .. ARGV[1]) then return 0 end ` + keep
		l.remove = `return redis.call('ZREM', KEYS[1], 'r' .. ARGV[1], 'w' .. ARGV[1])`
		return rw{l}
	})
}

type rw struct{ *nx }

func (l rw) Acquire(ctx context.Context) (sim.Grant, error) {
	return retry.WhileBusy(ctx, l.n, func() (sim.Grant, error) { return l.try(ctx, "w") })
}

func (l rw) AcquireShared(ctx context.Context) (sim.Grant, error) {
	return retry.WhileBusy(ctx, l.n, func() (sim.Grant, error) { return l.try(ctx, "r") })
}

// Bug: the renewal uses EXPIRE, with the TTL rounded down to seconds.
func renewSeconds(fixed bool) sim.Protocol {
	p := onRedis(func(l *nx) sim.Lock {
		if !fixed {
			l.extend = ifOurs + `return redis.call('EXPIRE', KEYS[1], math.max(1, math.floor(ARGV[2] / 1000)))`
		}
		return l
	})
	p.FineTTL = true
	return p
}

// Bug: so as not to leak keys, the token counter expires two TTLs after its last use.
func counterExpires(fixed bool) sim.Protocol {
	tidy := `redis.call('PEXPIRE', KEYS[2], 2 * ARGV[2]) `
	if fixed {
		tidy = ""
	}
	p := onRedis(func(l *nx) sim.Lock {
		l.fenced = true
		l.take = `if not redis.call('SET', KEYS[1], ARGV[1], 'NX', 'PX', ARGV[2]) then return 0 end
local token = redis.call('INCR', KEYS[2]) ` + tidy + `return token`
		l.extend = ifOurs + tidy + `return redis.call('PEXPIRE', KEYS[1], ARGV[2])`
		return l
	})
	p.Fence = sim.FenceTokens
	return p
}

// Bug: a renewal counts the new lease from its reply, less a margin for drift.
func untilFromReply(fixed bool) sim.Protocol {
	return onRedis(func(l *nx) sim.Lock { return replyTimed{l, fixed} })
}

type replyTimed struct {
	*nx
	fixed bool
}

func (l replyTimed) Renew(ctx context.Context) (sim.Grant, error) {
	g, err := l.nx.Renew(ctx)
	if err == nil && !l.fixed {
		g.Until = time.Now().Add(l.n.TTL() - l.n.TTL()/20)
	}
	return g, err
}
