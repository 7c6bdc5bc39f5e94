package redis

import (
	"cmp"
	"context"
	"sync"
	"testing"
	"time"

	goredis "github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/sim"
)

// A testClient is what a test's script has to work with.
type testClient struct {
	*goredis.Client
	node  *sim.Node
	ctx   context.Context
	began time.Time
}

// at sleeps until d into the case.
func (s testClient) at(d time.Duration) { time.Sleep(time.Until(s.began.Add(d))) }

// scriptedLock is a lock that is always free. The first to take it runs a script.
type scriptedLock struct {
	client testClient
	once   *sync.Once
	script func(testClient)
}

func (l scriptedLock) Acquire(ctx context.Context) (sim.Grant, error) {
	l.once.Do(func() { l.script(l.client) })
	return sim.Grant{}, l.client.Ping(ctx).Err()
}

func (scriptedLock) Release(context.Context) error { return nil }

func need(t testing.TB) {
	t.Helper()
	_, err := installed{}.Find(false)
	if driver.Skippable(err) {
		t.Skip(err)
	}
	require.NoError(t, err)
}

// run runs script as the only client of a case with the given faults.
func run(t *testing.T, s sim.Schedule, script func(testClient), opts ...sim.Option) (history.History, error) {
	t.Helper()
	need(t)
	s.Clients, s.TTL = 1, cmp.Or(s.TTL, time.Minute)
	var once sync.Once
	return sim.Run(t.Context(), sim.Protocol{
		Servers: []sim.Server{Server()},
		Open: func(n *sim.Node) (sim.Lock, error) {
			return scriptedLock{testClient{Client(n), n, n.Context(), time.Now()}, &once, script}, nil
		},
	}, s, opts...)
}

// mustRun is run for a case that must run, and reach the end of its script.
func mustRun(t *testing.T, s sim.Schedule, script func(testClient), opts ...sim.Option) history.History {
	t.Helper()
	ended := false
	h, err := run(t, s, func(s testClient) { script(s); ended = true }, opts...)
	require.NoError(t, err)
	require.True(t, ended, "the script did not end")
	return h
}

func faults(list ...sim.Fault) sim.Schedule {
	for i := range list {
		list[i].At = "start"
	}
	return sim.Schedule{Faults: list}
}
