package sqltest

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/testkit/recipetest"
	"github.com/locksim/locksim/sim"
)

// An Acquire takes a lock for a node, and returns the session that holds it.
type Acquire func(ctx context.Context, n *sim.Node) (session int64, err error)

// SessionLock returns a protocol whose lock is never released but by a session's end.
func SessionLock(t *testing.T, server sim.Server, acquire Acquire) sim.Protocol {
	t.Helper()
	recipetest.Need(t, server)
	return sim.Protocol{
		Name: t.Name(), Servers: []sim.Server{server}, Lease: sim.Session,
		Open: func(n *sim.Node) (sim.Lock, error) { return sessionLock{n, acquire}, nil },
	}
}

type sessionLock struct {
	node    *sim.Node
	acquire Acquire
}

func (l sessionLock) Acquire(ctx context.Context) (sim.Grant, error) {
	session, err := l.acquire(ctx, l.node)
	return sim.Grant{Session: session}, err
}

func (sessionLock) Release(context.Context) error { return nil }

// SilentCrash has the only client crash as it is granted p's lock, with no word to
// the server. It returns how long its session then lasted. The probe must get the
// lock, which allows 3 TTLs.
func SilentCrash(t *testing.T, p sim.Protocol, ttl time.Duration, opts ...sim.Option) time.Duration {
	t.Helper()
	crash := sim.Fault{Kind: sim.Crash, Client: "A", At: "after-grant", Mode: "silent"}
	h, err := sim.Run(t.Context(), p, sim.Schedule{Clients: 1, TTL: ttl, Faults: []sim.Fault{crash}}, opts...)
	require.NoError(t, err)
	var grants, ends []time.Duration
	for _, op := range h.Ops {
		if op.Kind == history.Acquire && op.Outcome == history.OK {
			grants = append(grants, op.Return)
		} else if op.Kind == history.Expire && op.Client == "A" {
			ends = append(ends, op.Return)
		}
	}
	require.Len(t, grants, 2, "the client's grant and then the probe's")
	require.Len(t, ends, 1)
	return ends[0] - grants[0]
}

// DialInAPartition has a node call connect as a partition of 100 s begins. It
// returns how long that took, and its error.
func DialInAPartition(t *testing.T, server sim.Server, connect func(n *sim.Node) error) (took time.Duration, err error) {
	t.Helper()
	called := false
	p := SessionLock(t, server, func(_ context.Context, n *sim.Node) (int64, error) {
		if !called {
			called = true
			start := time.Now()
			err = connect(n)
			took = time.Since(start)
		}
		return 0, errors.New("the test is done")
	})
	partition := sim.Fault{Kind: sim.Partition, Client: "A", At: "acquire", For: 100 * time.Second}
	_, runErr := sim.Run(t.Context(), p, sim.Schedule{Clients: 1, Faults: []sim.Fault{partition}})
	require.NoError(t, runErr)
	require.True(t, called)
	return took, err
}
