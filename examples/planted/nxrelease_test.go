package planted_test

import (
	"context"
	"errors"
	"fmt"
	"time"

	goredis "github.com/redis/go-redis/v9"

	"github.com/locksim/locksim/protocols/retry"
	"github.com/locksim/locksim/sim"
)

// A re-entrant lock with its count on the server. Bug: the count moves by increments,
// and go-redis sends a command again if its reply is lost.
func resentDecrement(fixed bool) sim.Protocol {
	p := onRedis(func(l *nx) sim.Lock {
		l.c = connect(l.n, 3)
		l.take = `if redis.call('EXISTS', KEYS[1]) == 1 and redis.call('HEXISTS', KEYS[1], ARGV[1]) == 0 then return 0 end
redis.call('HSETNX', KEYS[1], ARGV[1], 1) return redis.call('PEXPIRE', KEYS[1], ARGV[2])`
		l.extend = inHash + `return redis.call('PEXPIRE', KEYS[1], ARGV[2])`
		l.remove = inHash + `return redis.call('DEL', KEYS[1])`
		return &counted{nx: l, fixed: fixed}
	})
	p.ReleaseOnce = true
	return p
}

const inHash = `if redis.call('HEXISTS', KEYS[1], ARGV[1]) == 0 then return 0 end `

type counted struct {
	*nx
	fixed bool
	depth int
}

func (l *counted) Acquire(ctx context.Context) (sim.Grant, error) {
	l.depth = 1
	return l.nx.Acquire(ctx)
}

func (l *counted) move(ctx context.Context, by int) error {
	set := `local n = redis.call('HINCRBY', KEYS[1], ARGV[1], ARGV[3]) `
	if l.fixed {
		set = `local n = tonumber(ARGV[4]) redis.call('HSET', KEYS[1], ARGV[1], n) `
	}
	_, err := l.eval(ctx, inHash+set+`if n <= 0 then return redis.call('DEL', KEYS[1]) end
return redis.call('PEXPIRE', KEYS[1], ARGV[2])`, l.owner, sim.ErrNotHeld, by, l.depth+by)
	return err
}

func (l *counted) Reenter(ctx context.Context) (sim.Grant, error) {
	until := time.Now().Add(l.n.TTL() - time.Millisecond)
	if err := l.move(ctx, 1); err != nil {
		return sim.Grant{}, err
	}
	l.depth++
	return sim.Grant{Until: until}, nil
}

func (l *counted) Release(ctx context.Context) error {
	if l.depth <= 1 {
		return l.nx.Release(ctx)
	}
	defer func() { l.depth-- }()
	return l.move(ctx, -1)
}

// Bug: the background retry of a failed release reads the handle's owner when it runs.
func cleanupLiveField(fixed bool) sim.Protocol {
	return onRedis(func(l *nx) sim.Lock { return lateCleanup{l, fixed} })
}

type lateCleanup struct {
	*nx
	fixed bool
}

func (l lateCleanup) Release(ctx context.Context) error {
	owner := l.owner
	_, err := l.eval(ctx, l.remove, owner, sim.ErrNotHeld)
	if unknown(err) {
		go func() {
			for retry.Sleep(l.n.Context(), 2*time.Second) {
				if !l.fixed {
					owner = l.owner
				}
				if _, err := l.eval(l.n.Context(), l.remove, owner, nil); err == nil {
					return
				}
			}
		}()
	}
	return err
}

// Release is WATCH, GET, MULTI, DEL, EXEC. Bug: if the server turns the transaction down it
// is sent again inside the same Watch, although the first EXEC has cleared the WATCH.
func execUnwatched(fixed bool) sim.Protocol {
	return onRedis(func(l *nx) sim.Lock { return watched{l, fixed} })
}

type watched struct {
	*nx
	fixed bool
}

func (l watched) Release(ctx context.Context) error {
	err := l.c.Watch(ctx, func(tx *goredis.Tx) (err error) {
		for attempt := range 3 {
			if attempt > 0 && l.fixed {
				if err := tx.Watch(ctx, l.key).Err(); err != nil {
					return err
				}
			}
			if attempt == 0 || l.fixed {
				v, err := tx.Get(ctx, l.key).Result()
				if err != nil && !errors.Is(err, goredis.Nil) {
					return err
				}
				if v != l.owner {
					return sim.ErrNotHeld
				}
			}
			_, err = tx.TxPipelined(ctx, func(p goredis.Pipeliner) error { return p.Del(ctx, l.key).Err() })
			var refusal goredis.Error
			if err == nil || errors.Is(err, goredis.TxFailedErr) || !errors.As(err, &refusal) || !retry.Sleep(ctx, 50*time.Millisecond) {
				break
			}
		}
		return err
	}, l.key)
	if unknown(err) {
		l.removeLater(l.owner)
	}
	return err
}

// The key's value is "host:attempt". Bug: Release compares only the host, so
// a worker that is late removes the hold of another worker on its node.
func ownerHostOnly(fixed bool) sim.Protocol {
	p := onRedis(func(l *nx) sim.Lock {
		host := fmt.Sprintf("local me = %q .. ':' .. ARGV[1] local v = redis.call('GET', KEYS[1]) ", l.n.Name())
		ours := `v == me`
		if !fixed {
			ours = `v and v:match('^[^:]*') == me:match('^[^:]*')`
		}
		l.take = host + `return redis.call('SET', KEYS[1], me, 'NX', 'PX', ARGV[2]) and 1 or 0`
		l.extend = host + `return v == me and redis.call('PEXPIRE', KEYS[1], ARGV[2]) or 0`
		l.remove = host + `return ` + ours + ` and redis.call('DEL', KEYS[1]) or 0`
		return l
	})
	p.Workers = 3
	return p
}
