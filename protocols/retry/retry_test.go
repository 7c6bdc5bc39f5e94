package retry_test

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/internal/testkit/recipetest"
	_ "github.com/locksim/locksim/protocols/db" // registers sqlite-row
	"github.com/locksim/locksim/protocols/retry"
	"github.com/locksim/locksim/sim"
)

const ttl = 30 * time.Second

var errDown = errors.New("the server is down")

// onNode calls f on a node of a case, on simulated time, before the workers start.
func onNode(t *testing.T, seed uint64, f func(n *sim.Node)) {
	t.Helper()
	p := recipetest.Named(t, "sqlite-row").Protocol
	setup := p.Setup
	called := false
	p.Setup = func(n *sim.Node) error {
		f(n)
		called = true
		return setup(n)
	}
	_, err := sim.Run(t.Context(), p, sim.Schedule{Seed: seed, TTL: ttl})
	require.NoError(t, err)
	require.True(t, called)
}

// A stopwatch records the time before each attempt, from the one before or from its start.
type stopwatch struct {
	last  time.Time
	waits []time.Duration
}

func (s *stopwatch) lap() {
	s.waits = append(s.waits, time.Since(s.last))
	s.last = time.Now()
}

// assertWaits checks that each wait is within a quarter of the wanted number of milliseconds.
func assertWaits(t *testing.T, waits []time.Duration, milliseconds ...float64) {
	t.Helper()
	require.Len(t, waits, len(milliseconds))
	for i, want := range milliseconds {
		assert.InDelta(t, want, 1000*waits[i].Seconds(), want/4, "wait %d", i)
	}
}

func TestAttemptIDsDifferAndReplay(t *testing.T) {
	draw := func(seed uint64) (ids []string) {
		onNode(t, seed, func(n *sim.Node) { ids = []string{retry.AttemptID(n), retry.AttemptID(n)} })
		return ids
	}
	ids := draw(1)
	assert.NotEqual(t, ids[0], ids[1])
	assert.Equal(t, ids, draw(1))
	assert.NotEqual(t, ids, draw(2))
}

func TestWhileBusyBacksOffUntilItIsGranted(t *testing.T) {
	run := func(seed uint64) []time.Duration {
		var watch stopwatch
		var grant sim.Grant
		var err error
		onNode(t, seed, func(n *sim.Node) {
			watch.last = time.Now()
			grant, err = retry.WhileBusy(n.Context(), n, func() (sim.Grant, error) {
				watch.lap()
				if len(watch.waits) < 7 {
					return sim.Grant{}, sim.ErrBusy
				}
				return sim.Grant{Token: 42}, nil
			})
		})
		require.NoError(t, err)
		assert.EqualValues(t, 42, grant.Token)
		return watch.waits
	}
	waits := run(1)
	assertWaits(t, waits, 0, 100, 200, 400, 800, 1000, 1000)
	assert.Equal(t, waits, run(1))
	assert.NotEqual(t, waits, run(2))
}

func TestWhileBusyDoesNotRetryAnotherError(t *testing.T) {
	var attempts int
	var err error
	onNode(t, 1, func(n *sim.Node) {
		_, err = retry.WhileBusy(n.Context(), n, func() (sim.Grant, error) {
			attempts++
			return sim.Grant{}, errDown
		})
	})
	require.ErrorIs(t, err, errDown)
	assert.Equal(t, 1, attempts)
}

func TestWhileBusySaysBusyWhenItsContextEnds(t *testing.T) {
	var took time.Duration
	var err error
	onNode(t, 1, func(n *sim.Node) {
		start := time.Now()
		ctx, cancel := context.WithTimeout(n.Context(), 5*time.Second)
		defer cancel()
		_, err = retry.WhileBusy(ctx, n, func() (sim.Grant, error) { return sim.Grant{}, sim.ErrBusy })
		took = time.Since(start)
	})
	require.ErrorIs(t, err, sim.ErrBusy)
	assert.Equal(t, 5*time.Second, took)
}

func TestInBackgroundStopsAtTheFirstSuccess(t *testing.T) {
	var watch stopwatch
	var timeouts []time.Duration
	onNode(t, 1, func(n *sim.Node) {
		watch.last = time.Now()
		retry.InBackground(n, func(ctx context.Context) error {
			watch.lap()
			deadline, _ := ctx.Deadline()
			timeouts = append(timeouts, time.Until(deadline))
			if len(watch.waits) < 3 {
				return errDown
			}
			return nil
		})
		time.Sleep(10 * time.Second)
	})
	assertWaits(t, watch.waits, 100, 1000, 1000)
	assert.Equal(t, slices.Repeat([]time.Duration{ttl}, 3), timeouts)
}

func TestInBackgroundStopsWithItsNode(t *testing.T) {
	p := recipetest.Named(t, "sqlite-row").Protocol
	open := p.Open
	var before, after int // the attempts, on each side of the crash
	p.Open = func(n *sim.Node) (sim.Lock, error) {
		if n.Name() == "A" {
			retry.InBackground(n, func(context.Context) error {
				if n.Context().Err() != nil {
					after++
					return nil
				}
				before++
				return errDown
			})
		}
		return open(n)
	}
	crash := sim.Fault{Kind: sim.Crash, Client: "A", At: "before-write"}
	_, err := sim.Run(t.Context(), p, sim.Schedule{Work: 5 * time.Second, Faults: []sim.Fault{crash}})
	require.NoError(t, err)
	assert.Greater(t, before, 1)
	assert.Zero(t, after)
}

func TestSleep(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		ctx, cancel := context.WithTimeout(t.Context(), 3*time.Second)
		defer cancel()

		assert.True(t, retry.Sleep(ctx, 2*time.Second))
		assert.Equal(t, 2*time.Second, time.Since(start))

		assert.False(t, retry.Sleep(ctx, 2*time.Second))
		assert.Equal(t, 3*time.Second, time.Since(start))

		assert.False(t, retry.Sleep(ctx, 0), "the context has ended already")
	})
}
