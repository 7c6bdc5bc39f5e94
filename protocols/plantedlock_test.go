package protocols_test

import (
	"context"
	"errors"
	"time"

	goredis "github.com/redis/go-redis/v9"

	"github.com/locksim/locksim/protocols/retry"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/servers/redis"
)

// bugs are those that can be planted in a plantedLock.
type bugs struct{ blindDelete, blindRenewal, lateExpiry bool }

// A plantedLock is a Redis lock as a user might write it, on a client with its default options.
type plantedLock struct {
	bugs
	node   *sim.Node
	client *goredis.Client
	owner  string
}

func planted(b bugs) sim.Protocol {
	return sim.Protocol{
		Name:    "planted",
		Servers: []sim.Server{redis.Server()},
		Open: func(n *sim.Node) (sim.Lock, error) {
			client := goredis.NewClient(redis.Options(n, 0))
			n.Cleanup(client.Close)
			return &plantedLock{bugs: b, node: n, client: client}, nil
		},
	}
}

func (l *plantedLock) Acquire(ctx context.Context) (sim.Grant, error) {
	return retry.WhileBusy(ctx, l.node, func() (sim.Grant, error) {
		l.owner = retry.AttemptID(l.node)
		until, expiry := time.Now().Add(l.node.TTL()), l.node.TTL()
		if l.lateExpiry {
			expiry = 0
		}
		won, err := l.client.SetNX(ctx, l.node.LockName(), l.owner, expiry).Result()
		if err == nil && !won {
			err = sim.ErrBusy
		}
		if err == nil && l.lateExpiry {
			err = l.ifOurs(ctx, "PEXPIRE", l.node.TTL().Milliseconds())
		}
		return sim.Grant{Until: until}, err
	})
}

func (l *plantedLock) Renew(ctx context.Context) (sim.Grant, error) {
	grant := sim.Grant{Until: time.Now().Add(l.node.TTL())}
	if !l.blindRenewal {
		return grant, l.ifOurs(ctx, "PEXPIRE", l.node.TTL().Milliseconds())
	}
	there, err := l.client.PExpire(ctx, l.node.LockName(), l.node.TTL()).Result()
	if err == nil && !there {
		err = sim.ErrNotHeld
	}
	return grant, err
}

func (l *plantedLock) Release(ctx context.Context) error {
	if l.blindDelete {
		return l.client.Del(ctx, l.node.LockName()).Err()
	}
	return l.ifOurs(ctx, "DEL")
}

func (l *plantedLock) ifOurs(ctx context.Context, command ...any) error {
	const script = `if redis.call('GET', KEYS[1]) == ARGV[1] then return redis.call(ARGV[2], KEYS[1], unpack(ARGV, 3)) end`
	err := l.client.Eval(ctx, script, []string{l.node.LockName()}, append([]any{l.owner}, command...)...).Err()
	if errors.Is(err, goredis.Nil) {
		return sim.ErrNotHeld
	}
	return err
}
