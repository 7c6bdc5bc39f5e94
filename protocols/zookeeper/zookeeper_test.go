package zookeeper

import (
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

const clientFaults = "pause,overrun,crash,skew,delay,reset,partition,cancel"

type properties = []checker.Property

const (
	exclusion = checker.Exclusion
	lease     = checker.Lease
	token     = checker.Token
	data      = checker.Data
	progress  = checker.Progress
)

func protocol(t testing.TB, name string) sim.Protocol { return recipetest.Named(t, name).Protocol }

func replay(t *testing.T, name string, s sim.Schedule) search.Case {
	return recipetest.Replay(t, protocol(t, name), seedfile.File{Schedule: s})
}

func TestSoundRecipes(t *testing.T) {
	everything := recipetest.Row{Faults: clientFaults + ",stall,restart", Cases: 20, Holds: properties{lease, progress}}
	for name, rows := range map[string][]recipetest.Row{
		"zk-queue": {
			{Faults: "none", Cases: 5, Holds: properties{exclusion, lease, data, progress}},
			{Faults: "pause", Cases: 20, Breaks: properties{exclusion, data}, Holds: properties{lease, progress}},
			{Faults: clientFaults, Cases: 20, Holds: properties{lease, progress}},
			{Faults: "failover", Cases: 3, Holds: properties{lease, progress}},
		},
		"zk-queue-fenced": {
			{Faults: "none", Cases: 5, Holds: properties{exclusion, lease, token, data, progress}},
			{Faults: "pause", Cases: 20, Breaks: properties{exclusion}, Holds: properties{lease, token, data, progress}},
			{Faults: clientFaults + ",stall,restart", Cases: 20, Holds: properties{lease, token, data, progress}},
			{Faults: "failover,stall,restart", Cases: 4, Holds: properties{lease, token, data, progress}},
		},
		"zk-reentrant": {everything},
		"zk-rw":        {everything},
		"zk-two-level": {everything},
	} {
		for _, row := range rows {
			t.Run(name+"/"+row.Faults, func(t *testing.T) { row.Check(t, protocol(t, name)) })
		}
	}
}

func TestFlawedRecipesAreCaught(t *testing.T) {
	for _, r := range recipes {
		if r.Class == recipe.Flawed {
			t.Run(r.Name, func(t *testing.T) { recipetest.Caught(t, r, 500) })
		}
	}
}

func TestSameSeedSameHistory(t *testing.T) {
	recipetest.Deterministic(t, protocol(t, "zk-two-level"), clientFaults+",stall,restart", 12)
	recipetest.Deterministic(t, protocol(t, "zk-queue-fenced"), "failover,stall,restart", 3)
}

// grants returns the acquires that succeeded, less the probe's.
func grants(h history.History) []history.Op {
	return slices.DeleteFunc(slices.Clone(h.Ops), func(op history.Op) bool {
		return op.Kind != history.Acquire || op.Outcome != history.OK || op.Client == schedule.ProbeName
	})
}

func TestReadersOverlapAndWritersDoNot(t *testing.T) {
	// A writes, B and C read, and D writes.
	c := replay(t, "zk-rw", sim.Schedule{Clients: 4, Shared: true, Work: time.Second})
	var seconds []time.Duration
	for _, op := range grants(c.History) {
		seconds = append(seconds, op.Return/time.Second)
	}
	assert.Equal(t, []time.Duration{0, 1, 1, 2}, seconds)
}

func TestReentryNeedsTheNode(t *testing.T) {
	p := protocol(t, "zk-reentrant")
	p.Setup = func(n *sim.Node) error {
		lock, err := p.Open(n)
		if err != nil {
			return err
		}
		l := lock.(*reentrant)
		if _, err := l.Acquire(n.Context()); err != nil {
			return err
		}
		err = l.leave(*l.held) // as the end of its session would
		_, refusal := l.Reenter(n.Context())
		assert.ErrorIs(t, refusal, sim.ErrNotHeld)
		return err
	}
	c := recipetest.Replay(t, p, seedfile.File{Schedule: sim.Schedule{Clients: 2, Reenter: true}})
	assert.Len(t, grants(c.History), 4, "each client enters twice")
}

func TestAPartitionedHolderStopsBeforeTheNextIsLetIn(t *testing.T) {
	partition := sim.Fault{Kind: sim.Partition, Client: "A", At: schedule.AtWork}
	c := replay(t, "zk-queue", sim.Schedule{Work: 2 * time.Minute, Faults: []sim.Fault{partition}})
	require.Len(t, grants(c.History), 2)
	assert.Less(t, grants(c.History)[1].Return, 32*time.Second, "the session ends at the first tick after its 30 s")
	assert.Equal(t, checker.OK, c.Check.Verdicts[exclusion])
}

func TestSearchFindsTheNodeThatGoZookeeperLeaves(t *testing.T) {
	found := recipetest.Find(t, protocol(t, "go-zookeeper"), nil, 2000, func(f *search.Finding) bool {
		return f.ID() == "orphan:acquire:create"
	})
	assert.LessOrEqual(t, len(found.Faults), 3)

	control := replay(t, "zk-queue", found.Seed.Schedule)
	assert.NotEmpty(t, control.Fired)
	assert.Equal(t, checker.OK, control.Check.Verdicts[progress])
}

func TestBothClocksAgree(t *testing.T) {
	const ttl = 2 * time.Second
	t.Run("pause", func(t *testing.T) {
		// With two rounds, B has one to play during the pause whoever wins the first.
		// The server raises the session to 4 s, and may take a tick of 2 s to end it.
		pause := sim.Fault{Kind: sim.Pause, Client: "A", At: schedule.AtBeforeWrite, For: 8 * time.Second}
		s := sim.Schedule{TTL: ttl, Together: true, Rounds: 2, Faults: []sim.Fault{pause}}
		recipetest.SameOnBothClocks(t, protocol(t, "zk-queue"), s, exclusion, data)
	})
	t.Run("flawed", func(t *testing.T) {
		s := sim.Schedule{TTL: ttl, Together: true, Work: ttl / 2}
		recipetest.SameOnBothClocks(t, protocol(t, "zk-private-path"), s, exclusion)
	})
}
