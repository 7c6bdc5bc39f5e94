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

// A scene is what a test's script has to work with.
type scene struct {
	*goredis.Client
	node  *sim.Node
	ctx   context.Context
	began time.Time
}

// at sleeps until d into the case.
func (s scene) at(d time.Duration) { time.Sleep(time.Until(s.began.Add(d))) }

// scripted is a lock that is always free. The first to take it runs a script.
type scripted struct {
	scene  scene
	once   *sync.Once
	script func(scene)
}

func (l scripted) Acquire(ctx context.Context) (sim.Grant, error) {
	l.once.Do(func() { l.script(l.scene) })
	return sim.Grant{}, l.scene.Ping(ctx).Err()
}

func (scripted) Release(context.Context) error { return nil }

func need(t testing.TB) {
	t.Helper()
	_, err := installed{}.Find(false)
	if driver.Skippable(err) {
		t.Skip(err)
	}
	require.NoError(t, err)
}

// try runs script as the only client of a case with the given faults.
func try(t *testing.T, s sim.Schedule, script func(scene), opts ...sim.Option) (history.History, error) {
	t.Helper()
	need(t)
	s.Clients, s.TTL = 1, cmp.Or(s.TTL, time.Minute)
	var once sync.Once
	return sim.Run(t.Context(), sim.Protocol{
		Servers: []sim.Server{Server()},
		Open: func(n *sim.Node) (sim.Lock, error) {
			return scripted{scene{Client(n), n, n.Context(), time.Now()}, &once, script}, nil
		},
	}, s, opts...)
}

// play is try for a case that must run, and reach the end of its script.
func play(t *testing.T, s sim.Schedule, script func(scene), opts ...sim.Option) history.History {
	t.Helper()
	ended := false
	h, err := try(t, s, func(s scene) { script(s); ended = true }, opts...)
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
