package planted_test

import (
	"context"
	"errors"
	"time"

	goredis "github.com/redis/go-redis/v9"

	"github.com/locksim/locksim/protocols/retry"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/servers/redis"
)

// Waiters sleep on keyspace notifications. Bug: go-redis subscribes again by itself after
// a broken connection, and the waiter does not then look for what it has missed.
func resubscribeGap(fixed bool) sim.Protocol {
	p := onRedis(func(l *nx) sim.Lock { return notified{l, fixed} })
	p.Setup = func(n *sim.Node) error {
		return redis.Client(n).ConfigSet(n.Context(), "notify-keyspace-events", "Kgx").Err()
	}
	return p
}

type notified struct {
	*nx
	fixed bool
}

func (l notified) Acquire(ctx context.Context) (sim.Grant, error) {
	if g, err := l.try(ctx); !errors.Is(err, sim.ErrBusy) {
		return g, err
	}
	sub := l.c.Subscribe(ctx, "__keyspace@0__:"+l.key)
	defer func() { go sub.Close() }()
	if _, err := sub.Receive(ctx); err != nil {
		return sim.Grant{}, err
	}
	events := sub.ChannelWithSubscriptions()
	for {
		if g, err := l.try(ctx); !errors.Is(err, sim.ErrBusy) {
			return g, err
		}
		for woken := false; !woken; {
			select {
			case <-ctx.Done():
				return sim.Grant{}, sim.ErrBusy
			case e := <-events:
				m, isMessage := e.(*goredis.Message)
				woken = isMessage && m.Payload != "expire" || !isMessage && l.fixed
			}
		}
	}
}

// A circuit breaker guards Acquire. Bug: a trial call that its caller gives up counts
// as neither a success nor a failure, and never gives the half-open slot back.
func breakerStuck(fixed bool) sim.Protocol {
	return onRedis(func(l *nx) sim.Lock { return &breaker{nx: l, fixed: fixed} })
}

type breaker struct {
	*nx
	fixed, open, trial bool
	opened             time.Time
}

func (l *breaker) Acquire(ctx context.Context) (sim.Grant, error) {
	for l.open && (l.trial || time.Since(l.opened) < 250*time.Millisecond) {
		if !retry.Sleep(ctx, 250*time.Millisecond) {
			return sim.Grant{}, sim.ErrBusy
		}
	}
	l.trial = l.open
	g, err := l.nx.Acquire(ctx)
	if err != nil && errors.Is(ctx.Err(), context.Canceled) { // not the server's fault
		if l.fixed {
			l.trial = false
		}
		return g, err
	}
	l.open, l.trial, l.opened = unknown(err), false, time.Now()
	return g, err
}

// A node's workers share a handle, and take turns at it. A holder passes the key straight to
// a worker that is waiting. Bug: the heir gets the current fencing token, and not a new one.
func handoffToken(fixed bool) sim.Protocol {
	token := `tonumber(redis.call('GET', KEYS[2]))`
	if fixed {
		token = `redis.call('INCR', KEYS[2])`
	}
	p := onRedis(func(l *nx) sim.Lock {
		l.fenced = true
		l.take = `if redis.call('GET', KEYS[1]) == ARGV[3] then
redis.call('SET', KEYS[1], ARGV[1], 'PX', ARGV[2]) return ` + token + ` end
if not redis.call('SET', KEYS[1], ARGV[1], 'NX', 'PX', ARGV[2]) then return 0 end
return redis.call('INCR', KEYS[2])`
		return &cohort{nx: l, turn: make(chan struct{}, 1), heir: make(chan string)}
	})
	p.Fence, p.Workers, p.ShareHandle, p.ReleaseOnce = sim.FenceTokens, 3, true, true
	return p
}

type cohort struct {
	*nx
	turn chan struct{} // full while a worker has the handle
	heir chan string   // passes on the turn, and the key's owner
}

func (l *cohort) Acquire(ctx context.Context) (sim.Grant, error) {
	var from string
	select {
	case l.turn <- struct{}{}:
	case from = <-l.heir:
	case <-ctx.Done():
		return sim.Grant{}, sim.ErrBusy
	}
	g, err := retry.WhileBusy(ctx, l.n, func() (sim.Grant, error) { return l.try(ctx, from) })
	if err != nil {
		if from != "" {
			l.removeLater(from)
		}
		<-l.turn
	}
	return g, err
}

func (l *cohort) Release(ctx context.Context) error {
	select {
	case l.heir <- l.owner:
		return nil
	default:
		defer func() { <-l.turn }()
		return l.nx.Release(ctx)
	}
}

// A fair lock: waiters poll, and only the head of a list may take the key. Bug: dead waiters
// are left to the list's own expiry, which every poll by a live waiter puts off.
func queueDeadHead(fixed bool) sim.Protocol {
	const names = `local line, alive = 'line:' .. KEYS[1], 'alive:' .. KEYS[1] .. ':' `
	prune := ""
	if fixed {
		prune = `redis.call('SET', alive .. ARGV[3], 1, 'PX', ARGV[2])
while redis.call('EXISTS', alive .. redis.call('LINDEX', line, 0)) == 0 do redis.call('LPOP', line) end `
	}
	return onRedis(func(l *nx) sim.Lock {
		l.take = names + `if not redis.call('LPOS', line, ARGV[3]) then redis.call('RPUSH', line, ARGV[3]) end
redis.call('PEXPIRE', line, ARGV[2]) ` + prune + `
if redis.call('LINDEX', line, 0) ~= ARGV[3] or not redis.call('SET', KEYS[1], ARGV[1], 'NX', 'PX', ARGV[2]) then return 0 end
redis.call('LPOP', line) return 1`
		return fair{l, names + `return redis.call('LREM', line, 0, ARGV[1])`}
	})
}

type fair struct {
	*nx
	leave string
}

func (l fair) Acquire(ctx context.Context) (sim.Grant, error) {
	ticket := retry.AttemptID(l.n)
	g, err := retry.WhileBusy(ctx, l.n, func() (sim.Grant, error) { return l.try(ctx, ticket) })
	if err != nil {
		retry.InBackground(l.n, func(ctx context.Context) error {
			_, err := l.eval(ctx, l.leave, ticket, nil)
			return err
		})
	}
	return g, err
}
