package shapes_test

import (
	"context"
	"errors"
	"testing"
	"time"

	goredis "github.com/redis/go-redis/v9"

	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/servers/redis"
)

const jobTTL = 10 * time.Second

// A jobMutex takes no context, and its TTL is a constant.
type jobMutex struct{ key keyLock }

func newJobMutex(client *goredis.Client, name string) *jobMutex {
	return &jobMutex{keyLock{client: client, key: name, ttl: jobTTL}}
}

// Lock waits for as long as it takes, and returns the end of the lease.
func (m *jobMutex) Lock() (time.Time, error) {
	for {
		grant, err := m.key.Acquire(context.Background())
		if !errors.Is(err, sim.ErrBusy) {
			return grant.Until, err
		}
		time.Sleep(time.Second)
	}
}

func (m *jobMutex) Unlock() error { return m.key.Release(context.Background()) }

// jobLock drops the context. A grant that comes after the worker has given up
// is checked, and released at once.
type jobLock struct{ *jobMutex }

func (l jobLock) Acquire(context.Context) (sim.Grant, error) {
	until, err := l.Lock()
	return sim.Grant{Until: until}, err
}

func (l jobLock) Release(context.Context) error { return l.Unlock() }

func TestNoContextAndFixedTTL(t *testing.T) {
	p := onRedis(func(n *sim.Node) sim.Lock { return jobLock{newJobMutex(redis.Client(n), n.LockName())} })
	p.TTL = jobTTL
	sim.Check(t, p, sim.Seed(1), sim.Cases(10))
}
