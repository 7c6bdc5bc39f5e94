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

func unknown(err error) bool {
	return err != nil && !errors.Is(err, sim.ErrBusy) && !errors.Is(err, sim.ErrNotHeld)
}

func connect(n *sim.Node, retries int) *goredis.Client {
	o := redis.Options(n, 0)
	o.MaxRetries, o.ContextTimeoutEnabled, o.ReadTimeout, o.Protocol = retries, true, 2*n.TTL(), 2
	c := goredis.NewClient(o)
	n.Cleanup(c.Close)
	return c
}

func onRedis(open func(*nx) sim.Lock) sim.Protocol {
	return sim.Protocol{Servers: []sim.Server{redis.Server()}, Open: func(n *sim.Node) (sim.Lock, error) {
		return open(&nx{n: n, c: connect(n, -1), key: "lock:" + n.LockName(), take: takeLua, extend: extendLua, remove: removeLua}), nil
	}}
}

const (
	takeLua   = `return redis.call('SET', KEYS[1], ARGV[1], 'NX', 'PX', ARGV[2]) and 1 or 0`
	ifOurs    = `if redis.call('GET', KEYS[1]) ~= ARGV[1] then return 0 end `
	extendLua = ifOurs + `return redis.call('PEXPIRE', KEYS[1], ARGV[2])`
	removeLua = ifOurs + `return redis.call('DEL', KEYS[1])`
)

// nx is the sound lock that the others build on.
type nx struct {
	n                    *sim.Node
	c                    *goredis.Client
	key, owner           string
	take, extend, remove string
	fenced               bool
}

// eval runs a script, and turns an answer of 0 into no.
func (l *nx) eval(ctx context.Context, script, owner string, no error, more ...any) (int64, error) {
	args := append([]any{owner, l.n.TTL().Milliseconds()}, more...)
	v, err := l.c.Eval(ctx, script, []string{l.key, "token:" + l.key}, args...).Int64()
	if err == nil && v == 0 {
		err = no
	}
	return v, err
}

func (l *nx) removeLater(owner string) {
	retry.InBackground(l.n, func(ctx context.Context) error {
		_, err := l.eval(ctx, l.remove, owner, nil)
		return err
	})
}

func (l *nx) try(ctx context.Context, more ...any) (sim.Grant, error) {
	owner := retry.AttemptID(l.n)
	g := sim.Grant{Until: time.Now().Add(l.n.TTL() - time.Millisecond)}
	v, err := l.eval(ctx, l.take, owner, sim.ErrBusy, more...)
	if unknown(err) {
		l.removeLater(owner)
	}
	if err != nil {
		return sim.Grant{}, err
	}
	l.owner = owner
	if l.fenced {
		g.Token = v
	}
	return g, nil
}

func (l *nx) Acquire(ctx context.Context) (sim.Grant, error) {
	return retry.WhileBusy(ctx, l.n, func() (sim.Grant, error) { return l.try(ctx) })
}

func (l *nx) Renew(ctx context.Context) (sim.Grant, error) {
	until := time.Now().Add(l.n.TTL() - time.Millisecond)
	if _, err := l.eval(ctx, l.extend, l.owner, sim.ErrNotHeld); err != nil {
		return sim.Grant{}, err
	}
	return sim.Grant{Until: until}, nil
}

func (l *nx) Release(ctx context.Context) error {
	_, err := l.eval(ctx, l.remove, l.owner, sim.ErrNotHeld)
	if unknown(err) {
		l.removeLater(l.owner)
	}
	return err
}
