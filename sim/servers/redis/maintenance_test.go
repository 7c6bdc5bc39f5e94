package redis_test

import (
	"context"
	"testing"
	"time"

	goredis "github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/internal/search/seedfile"
	"github.com/locksim/locksim/internal/testkit/recipetest"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/servers/redis"
)

// A sharedClientLock is enough of a lock for cases in which no lease runs out.
type sharedClientLock struct {
	client *goredis.Client
	ttl    time.Duration
}

func (l sharedClientLock) Acquire(ctx context.Context) (sim.Grant, error) {
	won, err := l.client.SetNX(ctx, "lock", "held", l.ttl).Result()
	if err == nil && !won {
		err = sim.ErrBusy
	}
	return sim.Grant{}, err
}

func (l sharedClientLock) Release(ctx context.Context) error { return l.client.Del(ctx, "lock").Err() }

func TestWorkersThatShareAClientConnectTogether(t *testing.T) {
	p := sim.Protocol{
		Servers: []sim.Server{redis.Server()},
		Workers: 2,
		Open: func(n *sim.Node) (sim.Lock, error) {
			client, err := sim.PerNode(n, "client", func() (*goredis.Client, error) { return redis.Client(n), nil })
			return sharedClientLock{client, n.TTL()}, err
		},
	}
	c := recipetest.Replay(t, p, seedfile.File{Schedule: sim.Schedule{Workers: 2, Together: true}})
	assert.Equal(t, 5, c.Check.Grants)
	assert.Equal(t, checker.OK, c.Check.Verdicts[checker.Lease])
	assert.Empty(t, c.Check.Findings)
}
