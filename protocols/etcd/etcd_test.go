package etcd

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/internal/recipe"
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
	progress  = checker.Progress
	deadline  = checker.Deadline
)

func TestSoundRecipes(t *testing.T) {
	rows := map[string][]recipetest.Row{
		"etcd-cas": {
			{Faults: "none", Cases: 10, Holds: properties{exclusion, lease, data, progress}},
			{Faults: "pause", Cases: 30, Breaks: properties{exclusion, data}, Holds: properties{lease, progress}},
			{Faults: "client", Cases: 40, Holds: properties{lease, progress}},
			{Faults: "failover", Cases: 4, Holds: properties{lease, progress}},
		},
		"etcd-cas-fenced": {
			{Faults: "none", Cases: 10, Holds: properties{exclusion, lease, token, data, progress}},
			{Faults: "pause", Cases: 30, Breaks: properties{exclusion}, Holds: properties{lease, token, data, progress}},
			{Faults: "client", Cases: 80, Holds: properties{lease, token, data, progress}},
			{Faults: "stall,restart", Cases: 20, Holds: properties{lease, token, data, progress}},
			{Faults: "failover", Cases: 8, Holds: properties{lease, token, data, progress}},
		},
	}
	for name, rows := range rows {
		for _, row := range rows {
			t.Run(name+"/"+row.Faults, func(t *testing.T) { row.Check(t, recipetest.Named(t, name).Protocol) })
		}
	}
}

func TestFlawedRecipesAreCaught(t *testing.T) {
	for _, r := range recipes {
		if r.Class == recipe.Flawed {
			t.Run(r.Name, func(t *testing.T) { recipetest.Caught(t, r, 200) })
		}
	}
}

func TestTheSameSeedGivesTheSameHistory(t *testing.T) {
	for _, name := range []string{"etcd-cas-fenced", "etcd-concurrency"} {
		t.Run(name, func(t *testing.T) {
			p := recipetest.Named(t, name).Protocol
			recipetest.Deterministic(t, p, "client,stall,restart", 20)
			recipetest.Deterministic(t, p, "failover,stall,restart", 3)
		})
	}
}

func TestAWaiterIsToldOfAReleaseThatCameBeforeItsWatch(t *testing.T) {
	beforeWatch := sim.Fault{Kind: sim.Pause, Client: "B", At: "acquire", Message: 4, For: 2 * time.Second}
	file := seedfile.File{Schedule: sim.Schedule{Work: time.Second, Faults: []sim.Fault{beforeWatch}}}
	for name, want := range map[string]checker.Verdict{"etcd-watch-from-now": checker.Broken, "etcd-cas": checker.OK} {
		c := recipetest.Replay(t, recipetest.Named(t, name).Protocol, file)
		assert.Equal(t, want, c.Check.Verdicts[checker.Handover], name)
	}
}

// A cancellation that shared a message with its request would race it in the server.
func TestARequestThatIsCancelledAsItLeavesTakesEffect(t *testing.T) {
	p := recipetest.Named(t, "etcd-concurrency").Protocol
	cancel := sim.Fault{Kind: sim.Cancel, Client: "A", At: "acquire", Round: 2}
	s := sim.Schedule{Clients: 1, Rounds: 2, OnError: "idle", Faults: []sim.Fault{cancel}}
	for range 10 {
		assert.Equal(t, checker.Broken, recipetest.Replay(t, p, seedfile.File{Schedule: s}).Check.Verdicts[progress])
	}
}

// The times leave half a second or more either side of each event that matters.
func TestBothClocksAgree(t *testing.T) {
	t.Run("a pause loses an update", func(t *testing.T) {
		recipetest.SameOnBothClocks(t, recipetest.Named(t, "etcd-cas").Protocol, sim.Schedule{
			TTL: 2 * time.Second, Faults: []sim.Fault{{Kind: sim.Pause, Client: "A", At: "before-write", For: 4 * time.Second}},
		}, exclusion, data)
	})
	t.Run("a blind delete breaks a lease", func(t *testing.T) {
		recipetest.SameOnBothClocks(t, recipetest.Named(t, "etcd-blind-delete").Protocol, sim.Schedule{
			Clients: 3, TTL: 2 * time.Second, Work: 1700 * time.Millisecond,
			Faults: []sim.Fault{{Kind: sim.Pause, Client: "A", At: "after-grant", For: 3100 * time.Millisecond}},
		}, lease)
	})
}
