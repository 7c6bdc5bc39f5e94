package redis

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/search/seedfile"
	"github.com/locksim/locksim/internal/testkit/recipetest"
	"github.com/locksim/locksim/sim"
)

// handOver runs A's rounds alone, and returns how long the probe then waited for the lock.
func handOver(t *testing.T, name string, s sim.Schedule) time.Duration {
	s.Clients = 1
	c := recipetest.Replay(t, recipetest.Named(t, name).Protocol, seedfile.File{Schedule: s})
	require.Len(t, c.Fired, len(s.Faults))
	var waited time.Duration
	for _, op := range c.History.Ops {
		if op.Kind == history.Release {
			assert.Equal(t, history.OK, op.Outcome, "%s's release at %s", op.Client, op.Call)
		}
		if op.Kind == history.Probe {
			waited = op.Return - op.Call
		}
	}
	return waited.Round(time.Second)
}

// The second round's request is its first message, since the connection is there by then.
func lostReply(to sim.Fault) []sim.Fault {
	to.Kind, to.Mode, to.Client, to.Round = sim.Reset, "reply", "A", 2
	return []sim.Fault{to}
}

// The rounds go on for four TTLs, and the count is as wrong after the last as after the first.
func TestAnAcquireThatIsSentAgainKeepsTheKeyForATTLAfterEachLaterHold(t *testing.T) {
	s := sim.Schedule{Rounds: 8, Think: 20 * time.Second, Faults: lostReply(sim.Fault{At: "acquire"})}
	assert.Equal(t, watchdogTimeout, handOver(t, "redis-thread-owner", s))
	assert.Zero(t, handOver(t, "redis-reentrant", s))
}

// Without the latch the inner release would count twice, and the outer would find no hold.
func TestAReleaseThatIsSentAgainCountsOnce(t *testing.T) {
	s := sim.Schedule{Rounds: 2, Reenter: true, Faults: lostReply(sim.Fault{At: "release"})}
	assert.Zero(t, handOver(t, "redis-thread-owner", s))
}

func TestTheThreadOwnerIsSoundWhileNothingIsLateOrLost(t *testing.T) {
	row := recipetest.Row{Faults: "overrun,crash,cancel", Cases: 60, Holds: properties{exclusion, lease, data, retention, handover, progress}}
	row.Check(t, recipetest.Named(t, "redis-thread-owner").Protocol)
}
