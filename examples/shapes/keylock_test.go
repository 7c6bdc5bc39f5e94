// Package shapes_test fits locks of several shapes to sim.Lock, and drives a
// search through sim.Check, sim.Fuzz and rapid.Check. All of it runs on Redis.
package shapes_test

import (
	"context"
	"crypto/rand"
	"time"

	goredis "github.com/redis/go-redis/v9"

	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/servers/redis"
)

var (
	deleteIfOwner = goredis.NewScript(`return redis.call("GET", KEYS[1]) == ARGV[1] and redis.call("DEL", KEYS[1]) or 0`)
	extendIfOwner = goredis.NewScript(
		`return redis.call("GET", KEYS[1]) == ARGV[1] and redis.call("PEXPIRE", KEYS[1], ARGV[2]) or 0`)
)

// keyLock is the plain Redis lock, on which the other shapes are built.
type keyLock struct {
	client *goredis.Client
	key    string
	ttl    time.Duration
	owner  string
}

func newKeyLock(n *sim.Node) *keyLock {
	return &keyLock{client: redis.Client(n), key: n.LockName(), ttl: n.TTL()}
}

func (l *keyLock) Acquire(ctx context.Context) (sim.Grant, error) {
	l.owner = rand.Text()
	until := time.Now().Add(l.ttl)
	won, err := l.client.SetNX(ctx, l.key, l.owner, l.ttl).Result()
	if err == nil && !won {
		err = sim.ErrBusy
	}
	return sim.Grant{Until: until}, err
}

func (l *keyLock) Release(ctx context.Context) error {
	return deleteIfOwner.Run(ctx, l.client, []string{l.key}, l.owner).Err()
}

func onRedis(open func(*sim.Node) sim.Lock) sim.Protocol {
	return sim.Protocol{
		Servers: []sim.Server{redis.Server()},
		Open:    func(n *sim.Node) (sim.Lock, error) { return open(n), nil },
	}
}

var plain = onRedis(func(n *sim.Node) sim.Lock { return newKeyLock(n) })
