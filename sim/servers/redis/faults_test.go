package redis

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/sim"
)

// onBothClocks gives a test a unit of time that is short on the wall clock and
// still long enough there for a server to start.
func onBothClocks(t *testing.T, test func(t *testing.T, unit time.Duration, opts ...sim.Option)) {
	t.Run("simulated", func(t *testing.T) { test(t, 10*time.Second) })
	t.Run("wall", func(t *testing.T) { test(t, 400*time.Millisecond, sim.WallClock()) })
}

// keys waits for the server to answer, and returns what it has.
func (s testClient) keys() []string {
	for s.ctx.Err() == nil && s.Ping(s.ctx).Err() != nil {
		time.Sleep(50 * time.Millisecond)
	}
	return s.Keys(s.ctx, "*").Val()
}

func TestARestartKeepsOnlyWhatWasPersisted(t *testing.T) {
	onBothClocks(t, func(t *testing.T, unit time.Duration, opts ...sim.Option) {
		for mode, want := range map[schedule.Mode][]string{schedule.Keep: {"lasting"}, schedule.Forget: {}} {
			s := faults(sim.Fault{Kind: sim.Restart, Mode: mode, After: 2 * unit, For: unit})
			s.TTL = 5 * unit
			mustRun(t, s, func(s testClient) {
				require.NoError(t, s.Set(s.ctx, "lasting", 1, 100*unit).Err())
				require.NoError(t, s.Set(s.ctx, "expires while it is down", 1, unit*5/2).Err())
				s.at(4 * unit)
				assert.Equal(t, want, s.keys(), mode)
			}, opts...)
		}
	})
}

func TestAnIsolatedPrimaryLosesWhatItAcknowledged(t *testing.T) {
	onBothClocks(t, func(t *testing.T, unit time.Duration, opts ...sim.Option) {
		s := faults(sim.Fault{Kind: sim.Failover, Mode: schedule.Isolate, After: 2 * unit, For: 3 * unit})
		s.TTL = 5 * unit
		mustRun(t, s, func(s testClient) {
			replicas := func() int64 { return s.Wait(s.ctx, 1, unit).Val() }
			require.NoError(t, s.Set(s.ctx, "replicated", 1, 0).Err())
			assert.EqualValues(t, 1, replicas())
			s.at(5 * unit / 2)
			require.NoError(t, s.Set(s.ctx, "lost", 1, 0).Err())
			assert.Zero(t, replicas())
			s.at(6 * unit)
			assert.Equal(t, []string{"replicated"}, s.keys())
			require.NoError(t, s.Set(s.ctx, "afterwards", 1, 0).Err())
			assert.EqualValues(t, 1, replicas(), "the old primary is now the replica")
		}, opts...)
	})
}

func TestADeadPrimaryServesNobodyUntilThePromotion(t *testing.T) {
	onBothClocks(t, func(t *testing.T, unit time.Duration, opts ...sim.Option) {
		s := faults(sim.Fault{Kind: sim.Failover, Mode: schedule.Kill, After: 2 * unit, For: 3 * unit})
		s.TTL = 5 * unit
		mustRun(t, s, func(s testClient) {
			require.NoError(t, s.Set(s.ctx, "replicated", 1, 0).Err())
			s.at(3 * unit)
			assert.Equal(t, []string{"replicated"}, s.keys())
			assert.Greater(t, time.Since(s.began), 4*unit)
		}, opts...)
	})
}

func TestFailoversAndRestartsInTurn(t *testing.T) {
	const unit = 10 * time.Second
	s := faults(
		sim.Fault{Kind: sim.Failover, Mode: schedule.Kill, After: 1 * unit, For: time.Second},
		sim.Fault{Kind: sim.Restart, Mode: schedule.Keep, After: 2 * unit, For: time.Second},
		sim.Fault{Kind: sim.Failover, Mode: schedule.Isolate, After: 3 * unit, For: time.Second},
		sim.Fault{Kind: sim.Restart, Mode: schedule.Forget, After: 4 * unit, For: time.Second},
		sim.Fault{Kind: sim.Failover, Mode: schedule.Kill, After: 5 * unit, For: time.Second},
	)
	digests := map[string]bool{}
	for range 3 {
		digests[mustRun(t, s, func(s testClient) {
			for i, want := range []int64{1, 2, 3, 4, 1, 2} {
				s.at(time.Duration(i)*unit + unit/2)
				assert.Equal(t, want, s.Incr(s.ctx, "count").Val())
			}
		}).Digest()] = true
	}
	assert.Len(t, digests, 1)
}
