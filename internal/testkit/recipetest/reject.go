package recipetest

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/engine"
	"github.com/locksim/locksim/internal/recipe"
	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/sim"
)

// A Rejection is a test of what a server does under a reject.
type Rejection struct {
	Server  sim.Server
	Mode    schedule.Mode
	Cluster bool
}

// Run has one node call prepare. The node then calls during, while the server rejects its
// requests, and after, once that is over. Run returns the text of the fault, or "" if it never fired.
func (r Rejection) Run(t *testing.T, prepare func(n *sim.Node) (during, after func())) string {
	t.Helper()
	const length = 5 * time.Second
	Need(t, r.Server)
	var steps *stepsLock
	open := func(n *sim.Node) (sim.Lock, error) {
		if steps == nil {
			steps = &stepsLock{length: length}
			steps.during, steps.after = prepare(n)
		}
		return steps, nil
	}
	p := recipe.Lower(sim.Protocol{Name: t.Name(), Servers: []sim.Server{r.Server}, Open: open})
	outcome, err := engine.Run(t.Context(), p.Protocol, sim.Schedule{
		Clients: 1, Cluster: r.Cluster, Faults: []sim.Fault{{Kind: sim.Reject, Client: "A", Mode: r.Mode, For: length}},
	}, engine.Options{})
	require.NoError(t, err)
	require.True(t, steps.done)
	i := slices.IndexFunc(outcome.History.Ops, func(op history.Op) bool { return op.Kind == history.Fault })
	if i < 0 {
		return ""
	}
	return outcome.History.Ops[i].Text
}

// A stepsLock runs a test's steps in its first Acquire, and grants nothing.
type stepsLock struct {
	during, after func()
	length        time.Duration
	done          bool
}

func (l *stepsLock) Acquire(context.Context) (sim.Grant, error) {
	if !l.done {
		l.during()
		time.Sleep(l.length)
		l.after()
		l.done = true
	}
	return sim.Grant{}, errors.New("the test is done")
}

func (*stepsLock) Release(context.Context) error { return nil }
