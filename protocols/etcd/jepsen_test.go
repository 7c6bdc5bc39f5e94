package etcd

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/testkit/recipetest"
	"github.com/locksim/locksim/sim"
)

// A pausePattern is how the leader is paused: for so long, once in each period.
type pausePattern struct{ pause, period time.Duration }

// jepsenSchedule is the set-up of Jepsen's analysis of etcd 3.4.3: five clients,
// leases of two seconds, up to two seconds of work, and a leader that is paused.
func jepsenSchedule(seed uint64, rounds int, pauses pausePattern) sim.Schedule {
	s := sim.Schedule{
		Seed: seed, Cluster: true, Clients: 5, Rounds: rounds,
		TTL: 2 * time.Second, Work: 2 * time.Second, Vary: true, Patience: time.Minute,
	}
	// Pauses that are still to come when the workers finish never strike.
	for after := 5 * time.Second; after < time.Duration(s.Clients*rounds)*4*time.Second; after += pauses.period {
		s.Faults = append(s.Faults, sim.Fault{Kind: sim.Stall, After: after, For: pauses.pause})
	}
	return s
}

// ignoringLost hides Lost from the workers, so that they write whatever became of
// their session, as Jepsen's do.
func ignoringLost(p sim.Protocol) sim.Protocol {
	open := p.Open
	p.Open = func(n *sim.Node) (sim.Lock, error) {
		lock, err := open(n)
		return lostHidden{lock}, err
	}
	return p
}

type lostHidden struct{ sim.Lock }

func (l lostHidden) Acquire(ctx context.Context) (sim.Grant, error) {
	grant, err := l.Lock.Acquire(ctx)
	grant.Lost = nil
	return grant, err
}

// updates counts the writes of some runs by what became of them.
type updates struct{ acknowledged, lost, rejected int }

// add counts a write as lost if the last value read does not descend from it.
func (u *updates) add(h history.History) {
	read := map[string]int64{}  // by grant, the value that it read
	parent := map[int64]int64{} // by value written, the value that it was built on
	var last int64
	for _, op := range h.Ops {
		switch {
		case op.Kind == history.Read && op.Outcome == history.OK:
			read[op.Grant] = op.Value
			last = op.Value
		case op.Kind == history.Write && op.Outcome == history.No:
			u.rejected++
		case op.Kind == history.Write:
			parent[op.Value] = read[op.Grant]
		}
	}
	kept := map[int64]bool{}
	for ; last != 0; last = parent[last] {
		kept[last] = true
	}
	for _, op := range h.Ops {
		if op.Kind == history.Write && op.Outcome == history.OK {
			u.acknowledged++
			if !kept[op.Value] {
				u.lost++
			}
		}
	}
}

// runJepsen adds one run to u. The checker must say that data is broken if, and only if,
// the run lost an update.
func (u *updates) runJepsen(t testing.TB, p sim.Protocol, s sim.Schedule) {
	t.Helper()
	h, err := sim.Run(t.Context(), p, s)
	require.NoError(t, err)
	before := u.lost
	u.add(h)
	result, err := checker.Check(t.Context(), h, checker.Options{VerdictsOnly: true})
	require.NoError(t, err)
	require.Equal(t, u.lost > before, result.Verdicts[checker.Data] == checker.Broken)
}

// BenchmarkJepsen gives the rates in docs/jepsen-etcd.md. Each iteration is a
// run of 100 holds, with a seed of its own.
func BenchmarkJepsen(b *testing.B) {
	plain := recipetest.Named(b, "etcd-concurrency").Protocol
	fenced := recipetest.Named(b, "etcd-concurrency-fenced").Protocol
	for _, pauses := range []pausePattern{{5 * time.Second, 10 * time.Second}, {3 * time.Second, 5 * time.Second}} {
		for _, row := range []struct {
			name     string
			protocol sim.Protocol
		}{
			{"ignores-lost", ignoringLost(plain)},
			{"checks-lost", plain},
			{"ignores-lost-fenced", ignoringLost(fenced)},
			{"checks-lost-fenced", fenced},
		} {
			b.Run(fmt.Sprintf("%s-in-%s/%s", pauses.pause, pauses.period, row.name), func(b *testing.B) {
				var u updates
				for seed := uint64(1); b.Loop(); seed++ {
					u.runJepsen(b, row.protocol, jepsenSchedule(seed, 20, pauses))
				}
				b.ReportMetric(float64(u.acknowledged), "acknowledged")
				b.ReportMetric(float64(u.lost), "lost")
				b.ReportMetric(100*float64(u.lost)/float64(u.acknowledged), "%lost")
				b.ReportMetric(float64(u.rejected), "rejected")
			})
		}
	}
}

func TestPausingTheLeaderLosesUpdatesUnlessTheyAreFenced(t *testing.T) {
	s := jepsenSchedule(1, 20, pausePattern{5 * time.Second, 10 * time.Second})
	var plain, fenced updates
	plain.runJepsen(t, ignoringLost(recipetest.Named(t, "etcd-concurrency").Protocol), s)
	fenced.runJepsen(t, ignoringLost(recipetest.Named(t, "etcd-concurrency-fenced").Protocol), s)
	assert.Positive(t, plain.lost)
	assert.Positive(t, fenced.rejected)
	assert.Zero(t, fenced.lost)
}
