package redis

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/search/seedfile"
	"github.com/locksim/locksim/internal/testkit/recipetest"
	"github.com/locksim/locksim/sim"
)

func TestTheWatchdogKeepsItsPromiseWhereAVariantBreaksIt(t *testing.T) {
	overrun := sim.Fault{Kind: sim.Overrun, Client: "A", At: "work", For: 70 * time.Second}
	cutOff := sim.Fault{Kind: sim.Partition, Client: "A", At: "work", For: time.Minute}
	pause := sim.Fault{Kind: sim.Pause, Client: "A", At: "before-write", For: 45 * time.Second}
	cancel := sim.Fault{Kind: sim.Cancel, Client: "A", At: "work"}
	for name, s := range map[string]sim.Schedule{
		"redis-blind-renew":     {Clients: 3, Rounds: 2, Work: 6 * time.Second, Faults: []sim.Fault{pause}},
		"redis-no-deadline":     {Faults: []sim.Fault{overrun, cutOff}},
		"redis-slow-watchdog":   {Faults: []sim.Fault{overrun}},
		"redis-request-context": {Faults: []sim.Fault{cancel}},
	} {
		t.Run(name, func(t *testing.T) {
			flawed, sound, file := recipetest.Named(t, name), recipetest.Named(t, "redis-watchdog"), seedfile.File{Schedule: s}
			assert.Equal(t, checker.Broken, recipetest.Replay(t, flawed.Protocol, file).Check.Verdicts[flawed.Breaks])
			assert.Equal(t, checker.OK, recipetest.Replay(t, sound.Protocol, file).Check.Verdicts[flawed.Breaks])
		})
	}
}

func TestTheWatchdogSurvivesARenewalThatFails(t *testing.T) {
	s := sim.Schedule{Faults: []sim.Fault{
		{Kind: sim.Overrun, Client: "A", At: "work", For: 70 * time.Second},
		{Kind: sim.Partition, Client: "A", At: "work", After: 9 * time.Second, For: 9 * time.Second},
	}}
	c := recipetest.Replay(t, recipetest.Named(t, "redis-watchdog").Protocol, seedfile.File{Schedule: s})
	assert.ElementsMatch(t, []sim.FaultKind{sim.Overrun, sim.Partition}, c.Fired)
	var writers []string
	for _, op := range c.History.Ops {
		if op.Kind == history.Write && op.Outcome == history.OK {
			writers = append(writers, op.Client)
		}
	}
	assert.Equal(t, []string{"A", "B"}, writers, "A finishes its work before B gets in")
}
