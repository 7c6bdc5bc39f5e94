package db

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/testkit/recipetest"
	"github.com/locksim/locksim/sim"
)

var (
	rowLocks     = []string{"sqlite-row", "postgres-row", "mysql-row"}
	sessionLocks = []string{"postgres-advisory", "mysql-getlock"}
)

// forEach runs f as a subtest for each named protocol whose server is installed.
func forEach(t *testing.T, names []string, suffix string, f func(t *testing.T, p sim.Protocol)) {
	for _, name := range names {
		t.Run(name+suffix, func(t *testing.T) { f(t, recipetest.Named(t, name+suffix).Protocol) })
	}
}

// play runs a schedule whose faults must all fire, and returns the properties that broke.
func play(t *testing.T, p sim.Protocol, s sim.Schedule, opts ...sim.Option) (history.History, []checker.Property) {
	t.Helper()
	h, err := sim.Run(t.Context(), p, s, opts...)
	require.NoError(t, err)
	require.Len(t, opsOf(h, history.Fault), len(s.Faults))
	result, err := checker.Check(t.Context(), h, checker.Options{})
	require.NoError(t, err)
	var broken []checker.Property
	for _, property := range checker.Properties() {
		require.NotEqual(t, checker.Unknown, result.Verdicts[property], property)
		if result.Verdicts[property] == checker.Broken {
			broken = append(broken, property)
		}
	}
	return h, broken
}

func opsOf(h history.History, kind history.Kind) []history.Op {
	return slices.DeleteFunc(slices.Clone(h.Ops), func(op history.Op) bool { return op.Kind != kind })
}

func grants(h history.History) []history.Op {
	return slices.DeleteFunc(opsOf(h, history.Acquire), func(op history.Op) bool { return op.Outcome != history.OK })
}

func TestAJumpMovesTheDatabasesClockBothWays(t *testing.T) {
	forEach(t, rowLocks, "-fenced", func(t *testing.T, p sim.Protocol) {
		jump := sim.Fault{Kind: sim.Jump, Client: "A", At: "work", By: time.Minute}
		_, broken := play(t, p, sim.Schedule{Work: 5 * time.Second, Faults: []sim.Fault{jump}})
		assert.Equal(t, properties{exclusion, lease}, broken)

		jump.By = -time.Minute
		h, broken := play(t, p, sim.Schedule{Faults: []sim.Fault{jump, {Kind: sim.Crash, Client: "A", At: "before-write"}}})
		assert.Empty(t, broken)
		assert.InDelta(t, 90, (grants(h)[1].Return - grants(h)[0].Return).Seconds(), 2)
	})
}

func TestRowsAndTokensOutliveARestart(t *testing.T) {
	forEach(t, rowLocks[1:], "-fenced", func(t *testing.T, p sim.Protocol) {
		s := sim.Schedule{Rounds: 2, Work: 8 * time.Second, Faults: []sim.Fault{
			{Kind: sim.Restart, Client: "A", At: "work", For: time.Second, Mode: "forget"},
			{Kind: sim.Restart, Client: "A", At: "acquire", Round: 2, For: time.Second},
		}}
		h, broken := play(t, p, s)
		assert.Empty(t, broken)
		assert.Len(t, grants(h), 5)
		assert.EqualValues(t, 1, grants(h)[0].Token)
		again, _ := play(t, p, s)
		assert.Equal(t, h, again)
	})
}

func TestARestartEndsASessionLockWithoutTellingItsHolder(t *testing.T) {
	forEach(t, sessionLocks, "", func(t *testing.T, p sim.Protocol) {
		restart := sim.Fault{Kind: sim.Restart, Client: "A", At: "work", For: time.Second}
		s := sim.Schedule{Work: 8 * time.Second, Faults: []sim.Fault{restart}}
		h, broken := play(t, p, s)
		assert.Equal(t, properties{exclusion, data}, broken)
		again, _ := play(t, p, s)
		assert.Equal(t, h, again)
	})
}

func TestASessionLockLastsAsLongAsItsConnection(t *testing.T) {
	forEach(t, sessionLocks, "", func(t *testing.T, p sim.Protocol) {
		with := func(f sim.Fault) []checker.Property {
			f.Client, f.At = "A", "before-write"
			_, broken := play(t, p, sim.Schedule{Faults: []sim.Fault{f}})
			return broken
		}
		assert.Empty(t, with(sim.Fault{Kind: sim.Pause, For: 2 * time.Minute}))
		assert.Empty(t, with(sim.Fault{Kind: sim.Crash, Mode: "close"}))
		assert.Equal(t, properties{progress}, with(sim.Fault{Kind: sim.Crash, Mode: "silent"}))
	})
}

func TestBothClocksAgree(t *testing.T) {
	agree := func(s sim.Schedule, want ...checker.Property) func(*testing.T, sim.Protocol) {
		return func(t *testing.T, p sim.Protocol) {
			_, simulated := play(t, p, s)
			assert.Equal(t, want, simulated)
			_, wall := play(t, p, s, sim.WallClock())
			assert.Equal(t, want, wall)
		}
	}
	pause := sim.Fault{Kind: sim.Pause, Client: "A", At: "before-write", For: 4 * time.Second}
	forEach(t, rowLocks, "", agree(sim.Schedule{TTL: time.Second, Faults: []sim.Fault{pause}}, exclusion, data))

	skew := sim.Fault{Kind: sim.Skew, Client: "A", At: "start", By: -time.Minute}
	skewed := sim.Schedule{TTL: 10 * time.Second, Work: 2 * time.Second, Faults: []sim.Fault{skew}}
	forEach(t, []string{"sqlite-client-clock"}, "", agree(skewed, exclusion, lease, data))

	restart := sim.Fault{Kind: sim.Restart, Client: "A", At: "before-write", For: 100 * time.Millisecond}
	pause.For = 8 * time.Second
	restarted := sim.Schedule{TTL: 5 * time.Second, Faults: []sim.Fault{restart, pause}}
	forEach(t, sessionLocks, "", agree(restarted, exclusion, data))
}
