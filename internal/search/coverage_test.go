package search_test

import (
	"context"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/internal/engine"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/search/systematic"
	"github.com/locksim/locksim/sim"
)

func TestTheStatementClaimsOnlyWhatWasTried(t *testing.T) {
	type counts = [search.MaxDepth + 1]int
	covered := func(tried counts, placements ...int) search.Coverage {
		c := search.Coverage{Plan: systematic.Plan{Points: 41, Clients: []int{2, 3}}, Tried: tried}
		for _, n := range placements {
			c.Levels = append(c.Levels, systematic.Level{Placements: max(n, -n), Known: n >= 0})
		}
		return c
	}
	missed, diverged := covered(counts{35, 400}, 35, 400), covered(counts{35, 400}, 35, 400)
	missed.Missed[1], diverged.Diverged = 2, true
	for _, row := range []struct {
		search.Coverage
		depth int
		want  string
	}{
		{search.Coverage{}, 0, ""},
		{search.Coverage{Drawn: 5}, 0, "5 cases drawn at random, and no fault placed from a trace"},
		{covered(counts{2}, 35, -300), 0, "2 programs with no fault"},
		{covered(counts{9, 300}, 35, -300), 0, "300 of at least 300 single faults at 41 points, for 2 and 3 clients"},
		{covered(counts{35, 399}, 35, 400), 0, "399 of 400 single faults at 41 points, for 2 and 3 clients"},
		{covered(counts{35, 400}, 35, 400, 1000), 1, "every single fault at each of 41 points, for 2 and 3 clients"},
		{covered(counts{35, 400, 629}, 35, 400, 1000), 1, "every single fault at each of 41 points, and 62% of the pairs, for 2 and 3 clients"},
		{covered(counts{35, 400, 9}, 35, 400, 1000), 1, "every single fault at each of 41 points, and 9 of 1000 pairs, for 2 and 3 clients"},
		{
			covered(counts{35, 400, 1000, 9999}, 35, 400, 1000, 10_000), 2,
			"every single fault at each of 41 points, every pair, and 99% of the triples, for 2 and 3 clients",
		},
		{missed, 0, "398 of 400 single faults at 41 points, for 2 and 3 clients; the point of 2 faults never came, since the lock does not replay exactly"},
		{
			diverged, 0, "400 of 400 single faults at 41 points, for 2 and 3 clients; " +
				"the parts of this search found different points, since the lock does not replay exactly",
		},
	} {
		assert.Equal(t, row.want, row.String())
		assert.Equal(t, row.depth, row.Depth(), row.want)
	}
}

func toDepth(t *testing.T, depth int, kinds ...sim.FaultKind) search.Config {
	cfg := config(0, kinds...)
	require.NoError(t, cfg.SetDepth(depth))
	cfg.SetLength(0, 0)
	cfg.SkipPitfalls = true
	return cfg
}

func TestASearchToADepthEndsThere(t *testing.T) {
	runner, p := &memo{}, protocol(t, "sqlite-row")
	for depth := range 3 {
		cfg := toDepth(t, depth, sim.Cancel)
		result := search.Run(t.Context(), runner, p, cfg)
		require.NoError(t, result.Undecided)
		coverage := result.Tally.Coverage
		assert.Equal(t, depth, coverage.Depth())
		assert.Positive(t, coverage.Tried[depth])
		assert.Zero(t, coverage.Tried[depth+1]+coverage.Drawn)
		assert.Equal(t, cfg.Expected(&result.State), result.Tally.Cases)
	}
}

func TestTheDefaultLengthFinishesDepthOneAndAGivenLengthNeedNot(t *testing.T) {
	runner, p, cfg := &memo{}, protocol(t, "sqlite-row"), config(20, sim.Crash)
	given := search.Run(t.Context(), runner, p, cfg).Tally
	assert.Equal(t, 20, given.Cases)
	assert.Zero(t, given.Coverage.Depth())

	cfg.SetLength(0, 0)
	require.Equal(t, search.DefaultCases, cfg.Cases)
	cfg.Cases = 20 // as if the lock had more single faults than that
	finished := search.Run(t.Context(), runner, p, cfg).Tally
	assert.Equal(t, 1, finished.Coverage.Depth())
	assert.Equal(t, finished.Coverage.Tried[0]+finished.Coverage.Tried[1], finished.Cases)
}

func TestALockThatDoesNotRepeatItselfCompletesNoDepth(t *testing.T) {
	var acquires atomic.Int64
	p := alteredLock(t, func(_ *engine.Node, h *engine.Handle) {
		acquire, renew := h.Acquire, h.Renew
		h.Acquire = func(ctx context.Context) (engine.Grant, error) {
			grant, err := acquire(ctx)
			if err == nil && acquires.Add(1) <= 14 { // state that outlives a case: only the first two make this request
				return renew(ctx)
			}
			return grant, err
		}
	})
	result := search.Run(t.Context(), search.Local{}, p, toDepth(t, 1, sim.Crash))
	assert.Zero(t, result.Tally.Coverage.Depth())
	assert.Contains(t, result.Tally.Coverage.String(), "never came")
	assertNoPass(t, result, "depth 1 cannot be completed")
}
