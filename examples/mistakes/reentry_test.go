package mistakes_test

import (
	"context"
	"time"

	"github.com/google/uuid"
	goredis "github.com/redis/go-redis/v9"

	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/servers/redis"
)

// countingProtocol is a Redis lock that counts its holder's re-entries in the handle.
// The mistake is to trust that count, which is still there when the key has expired.
func countingProtocol(trustsCount bool) sim.Protocol {
	return sim.Protocol{
		Servers: []sim.Server{redis.Server()},
		Open: func(n *sim.Node) (sim.Lock, error) {
			return &countingLock{client: redis.Client(n), key: n.LockName(), ttl: n.TTL(), trustsCount: trustsCount}, nil
		},
	}
}

type countingLock struct {
	client      *goredis.Client
	key         string
	ttl         time.Duration
	trustsCount bool

	value     string
	reentries int
}

func (l *countingLock) Acquire(ctx context.Context) (sim.Grant, error) {
	l.value, l.reentries = uuid.NewString(), 0
	taken, err := l.client.SetNX(ctx, l.key, l.value, l.ttl).Result()
	if err == nil && !taken {
		err = sim.ErrBusy
	}
	return sim.Grant{}, err
}

func (l *countingLock) Reenter(ctx context.Context) (sim.Grant, error) {
	var err error
	if !l.trustsCount {
		err = l.expireIn(ctx, l.ttl)
	}
	if err == nil {
		l.reentries++
	}
	return sim.Grant{}, err
}

func (l *countingLock) Release(ctx context.Context) error {
	if l.reentries == 0 {
		return l.expireIn(ctx, 0)
	}
	l.reentries--
	return nil
}

// expireIn sets the time that the key has left, if it is still ours. With none left, Redis deletes it.
func (l *countingLock) expireIn(ctx context.Context, left time.Duration) error {
	const script = `return redis.call("GET", KEYS[1]) == ARGV[1] and redis.call("PEXPIRE", KEYS[1], ARGV[2]) or 0`
	ours, err := l.client.Eval(ctx, script, []string{l.key}, l.value, left.Milliseconds()).Bool()
	if err == nil && !ours {
		err = sim.ErrNotHeld
	}
	return err
}
