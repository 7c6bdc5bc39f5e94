package redis

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/recipe"
	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/search/seedfile"
	"github.com/locksim/locksim/internal/testkit/recipetest"
	"github.com/locksim/locksim/sim"
)

type properties = []checker.Property

const (
	exclusion = checker.Exclusion
	lease     = checker.Lease
	token     = checker.Token
	data      = checker.Data
	notice    = checker.Notice
	retention = checker.Retention
	handover  = checker.Handover
	progress  = checker.Progress
)

func TestSoundRecipes(t *testing.T) {
	for name, rows := range map[string][]recipetest.Row{
		"redis-nx": {
			{Faults: "none", Cases: 8, Holds: properties{exclusion, lease, data, progress}},
			{Faults: "pause", Cases: 30, Breaks: properties{exclusion, data}, Holds: properties{lease, progress}},
			{Faults: "client,stall", Cases: 40, Holds: properties{lease, progress}},
			{Faults: "jump", Cases: 15, Breaks: properties{lease}, Holds: properties{progress}},
			{Faults: "restart,failover", Cases: 15, Holds: properties{progress}},
		},
		"redis-nx-fenced": {
			{Faults: "none", Cases: 8, Holds: properties{exclusion, lease, token, data, progress}},
			{Faults: "pause", Cases: 30, Breaks: properties{exclusion}, Holds: properties{lease, token, data, progress}},
			{Faults: "client,stall", Cases: 40, Holds: properties{lease, token, data, progress}},
			{Faults: "jump", Cases: 15, Breaks: properties{lease}, Holds: properties{token, data, progress}},
		},
		"redis-watchdog": {
			{Faults: "overrun", Cases: 15, Holds: properties{exclusion, lease, data, notice, retention, handover, progress}},
			{Faults: "pause", Cases: 30, Breaks: properties{exclusion, data}, Holds: properties{lease, notice, handover, progress}},
			{Faults: "client,stall", Cases: 60, Holds: properties{lease, notice, retention, handover, progress}},
			{Faults: "overrun,jump,restart,failover", Cases: 30, Holds: properties{notice, progress}},
		},
		"redis-watchdog-fenced": {
			{Faults: "client,stall", Cases: 40, Holds: properties{lease, token, data, notice, retention, handover, progress}},
		},
		"redis-reentrant": {
			{Faults: "none", Cases: 8, Holds: properties{exclusion, lease, data, progress}},
			{Faults: "client,stall", Cases: 40, Holds: properties{lease, progress}},
		},
		"redlock": {
			{Faults: "partition", Cases: 10, Holds: properties{lease, progress}},
			{Faults: "client,stall", Cases: 10, Holds: properties{lease, progress}},
		},
		"redlock-versioned": {
			{Faults: "pause", Cases: 15, Breaks: properties{exclusion}, Holds: properties{lease, data, progress}},
		},
	} {
		for _, row := range rows {
			t.Run(name+"/"+row.Faults, func(t *testing.T) { row.Check(t, recipetest.Named(t, name).Protocol) })
		}
	}
}

// The number of cases that these pitfalls need varies, so each search stops once its properties have broken.
func TestServerFaultsLoseTheLock(t *testing.T) {
	for _, c := range []struct {
		name, faults string
		breaks       properties
	}{
		{"redis-nx", "restart", properties{lease}},
		{"redis-nx", "failover", properties{lease}},
		{"redis-nx-fenced", "failover", properties{lease, token}},
		{"redlock", "restart,partition", properties{lease}},
		{"redlock", "jump,partition", properties{lease}},
	} {
		t.Run(c.name+"/"+c.faults, func(t *testing.T) {
			p := recipe.Lower(recipetest.Named(t, c.name).Protocol)
			errAllBroken := errors.New("each property has broken")
			result := search.Run(t.Context(), search.Local{}, p, search.Config{
				Plan:         search.Plan{Seed: 1, Kinds: recipetest.Kinds(t, c.faults)},
				Cases:        500,
				SkipPitfalls: true,
				OnCase: func(s *search.State) error {
					for _, property := range c.breaks {
						if s.Tally.Verdicts[property] != checker.Broken {
							return nil
						}
					}
					return errAllBroken
				},
			})
			require.ErrorIs(t, result.Undecided, errAllBroken)
			assert.Empty(t, result.Findings, "none of this was promised")
		})
	}
}

func TestEachFlawIsCaught(t *testing.T) {
	for _, r := range recipes {
		if r.Class == recipe.Flawed {
			t.Run(r.Name, func(t *testing.T) { recipetest.Caught(t, r, 500) })
		}
	}
}

func TestTheSameScheduleGivesTheSameHistory(t *testing.T) {
	for name, cases := range map[string]int{"redis-nx-fenced": 10, "redis-watchdog": 30, "redis-reentrant": 10, "redis-thread-owner": 30, "redlock": 3} {
		t.Run(name, func(t *testing.T) { recipetest.Deterministic(t, recipetest.Named(t, name).Protocol, "all", cases) })
	}
}

func TestASilentMinorityCostsRedlockOnlyItsServerTimeout(t *testing.T) {
	silence := sim.Fault{Kind: sim.Partition, Client: "A", At: "acquire", Servers: []int{3, 4}}
	s := sim.Schedule{Clients: 1, Faults: []sim.Fault{silence}}
	c := recipetest.Replay(t, recipetest.Named(t, "redlock").Protocol, seedfile.File{Schedule: s})
	acquire := c.History.Ops[slices.IndexFunc(c.History.Ops, func(op history.Op) bool { return op.Kind == history.Acquire })]
	assert.Equal(t, history.OK, acquire.Outcome)
	assert.Equal(t, 50*time.Millisecond, (acquire.Return - acquire.Call).Round(time.Millisecond))
}

// pausedAt has A, which takes the lock first, paused until B has taken it over.
func pausedAt(at schedule.Anchor, message int) sim.Schedule {
	return sim.Schedule{TTL: 2 * time.Second, Faults: []sim.Fault{
		{Kind: sim.Pause, Client: "A", At: at, Message: message, For: 3500 * time.Millisecond},
	}}
}

func TestTheWallClockAgrees(t *testing.T) {
	t.Run("a pause", func(t *testing.T) {
		s := pausedAt(schedule.AtBeforeWrite, 0)
		recipetest.SameOnBothClocks(t, recipetest.Named(t, "redis-nx").Protocol, s, exclusion, data)
	})
	t.Run("a flaw", func(t *testing.T) {
		// B has the lock when A, which has seen its own value, wakes up and deletes.
		s := pausedAt(schedule.AtRelease, 2)
		s.Work = 1750 * time.Millisecond
		s.Faults[0].For = 2700 * time.Millisecond
		recipetest.SameOnBothClocks(t, recipetest.Named(t, "redis-get-del").Protocol, s, lease)
	})
}
