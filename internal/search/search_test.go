package search_test

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/internal/cli/campaign"
	"github.com/locksim/locksim/internal/engine"
	"github.com/locksim/locksim/internal/recipe"
	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/search/seedfile"
	"github.com/locksim/locksim/internal/testkit/recipetest"
	_ "github.com/locksim/locksim/protocols/db"
	"github.com/locksim/locksim/sim"
)

func protocol(t *testing.T, name string) search.Protocol {
	return recipe.Lower(recipetest.Named(t, name).Protocol)
}

func config(cases int, kinds ...sim.FaultKind) search.Config {
	return search.Config{Plan: search.Plan{Seed: 5, Kinds: schedule.Distinct(kinds)}, Cases: cases}
}

// fingerprint is all of a result that must not depend on how its cases were run.
func fingerprint(r search.Result) map[string]string {
	all := map[string]string{"digest": r.Tally.Digest()}
	for _, f := range r.Findings {
		all[f.ID()] = string(seedfile.Encode(f.Seed)) + f.Summary
	}
	return all
}

func TestALostUpdateShrinksToOnePause(t *testing.T) {
	result := search.Run(t.Context(), search.Local{}, protocol(t, "sqlite-row"), config(30, sim.Pause))
	require.NoError(t, result.Undecided)
	require.Len(t, result.Findings, 2)
	lost := result.Findings[1]
	assert.Equal(t, "data:pause", lost.ID())
	assert.False(t, result.Failed())
	assert.Equal(t, search.Replays{Tried: 3, Broken: 3, Identical: 3}, lost.Replays)
	assert.Equal(t, sim.Schedule{Clients: 2, TTL: 30 * time.Second, Faults: []sim.Fault{
		{Kind: sim.Pause, Client: "A", At: "before-write", For: 45 * time.Second},
	}}, seedfile.Brief(lost.Seed.Schedule))
}

func TestShrinkingKeepsLengthsInScaleWithAPinnedTTL(t *testing.T) {
	p := protocol(t, "sqlite-row")
	p.TTL = 4 * time.Second
	result := search.Run(t.Context(), search.Local{}, p, config(30, sim.Pause))
	require.Len(t, result.Findings, 2)
	assert.Equal(t, sim.Schedule{Clients: 2, TTL: 4 * time.Second, Faults: []sim.Fault{
		{Kind: sim.Pause, Client: "A", At: "before-write", For: 6 * time.Second},
	}}, seedfile.Brief(result.Findings[1].Seed.Schedule))
}

func TestAnAcceptedFindingIsReportedAndDoesNotFail(t *testing.T) {
	p, cfg := protocol(t, "sqlite-client-clock"), config(40, sim.Skew)
	cfg.SkipPitfalls = true
	result := search.Run(t.Context(), search.Local{}, p, cfg)
	require.True(t, result.Failed())
	for _, f := range result.Findings {
		assert.NotContains(t, cfg.Accept, f.ID(), "a finding is reported once")
		cfg.Accept = append(cfg.Accept, f.ID())
	}
	assert.Equal(t, []string{"client-clock"}, cfg.Accept)
	again := search.Run(t.Context(), search.Local{}, p, cfg)
	assert.False(t, again.Failed())
	assert.Equal(t, fingerprint(result), fingerprint(again))
}

func TestFirstExplainsPitfallsOnlyIfNothingFails(t *testing.T) {
	sound, cfg := protocol(t, "sqlite-row"), config(30, sim.Pause)
	whole := search.Run(t.Context(), search.Local{}, sound, cfg)
	cfg.First = true
	assert.Equal(t, fingerprint(whole), fingerprint(search.Run(t.Context(), search.Local{}, sound, cfg)))

	cfg.Kinds = []sim.FaultKind{sim.Skew}
	flawed := search.Run(t.Context(), search.Local{}, protocol(t, "sqlite-client-clock"), cfg)
	assert.Equal(t, checker.Broken, flawed.Verdicts()[checker.Exclusion], "a pitfall is still a verdict")
	require.Len(t, flawed.Findings, 1)
	assert.Equal(t, "lease:skew", flawed.Findings[0].Symptom())
}

func TestASearchThatHasFailedEndsOnceItsBrokenCasesHaveBeenLong(t *testing.T) {
	flawed, cfg := protocol(t, "sqlite-client-clock"), config(60, sim.Skew)
	cfg.NoShrinking = true
	whole := search.Run(t.Context(), search.Local{}, flawed, cfg).Tally
	cfg.BrokenMessages = whole.BrokenMessages / 2
	cut := search.Run(t.Context(), search.Local{}, flawed, cfg).Tally
	assert.Less(t, cut.Cases, whole.Cases)
	assert.Greater(t, cut.BrokenMessages, cfg.BrokenMessages)

	cfg = config(20, sim.Pause)
	cfg.NoShrinking, cfg.BrokenMessages = true, 1
	pitfalls := search.Run(t.Context(), search.Local{}, protocol(t, "sqlite-row"), cfg).Tally
	assert.NotEmpty(t, pitfalls.Violations)
	assert.GreaterOrEqual(t, pitfalls.Cases, 20)
}

// A wideRunner runs jobs in this process, and lets the search start many at once.
type wideRunner struct{ search.Local }

func (wideRunner) Slots() int { return 3 }

func TestTheNumberOfSlotsDoesNotChangeTheResult(t *testing.T) {
	p, cfg := protocol(t, "sqlite-row"), config(12, sim.Pause)
	narrow := search.Run(t.Context(), search.Local{}, p, cfg)
	require.NotEmpty(t, narrow.Findings)
	wide := search.Run(t.Context(), wideRunner{}, p, cfg)
	assert.Equal(t, fingerprint(narrow), fingerprint(wide))
	assert.Equal(t, narrow.Tally, wide.Tally)
}

func TestAKindThatCannotApplyIsNoPass(t *testing.T) {
	result := search.Run(t.Context(), search.Local{}, protocol(t, "sqlite-row"), config(5, sim.Failover))
	require.ErrorContains(t, result.Undecided, "failover does not apply")
	assert.Equal(t, checker.Unknown, result.Verdicts()[checker.Lease])
}

func TestAFailureThatDoesNotReplayIsReportedAsSuch(t *testing.T) {
	p := protocol(t, "sqlite-row")
	open := p.Open
	var opened atomic.Int64
	p.Open = func(n *engine.Node) (*engine.Handle, error) {
		h, err := open(n)
		if opened.Add(1) == 2 { // state that outlives the case: this one handle ignores a busy lock
			acquire := h.Acquire
			h.Acquire = func(ctx context.Context) (engine.Grant, error) {
				ctx, cancel := context.WithTimeout(ctx, 50*time.Millisecond)
				defer cancel()
				grant, _ := acquire(ctx)
				return grant, nil
			}
		}
		return h, err
	}
	result := search.Run(t.Context(), search.Local{}, p, config(1))
	require.True(t, result.Failed())
	assert.Equal(t, search.Replays{Tried: 20}, result.Findings[0].Replays)
	assert.Contains(t, result.Findings[0].Replays.Caveat(), "does not replay")
	assert.NotEmpty(t, result.Findings[0].Summary)
}

func TestResumedAndMergedSearchesGiveWhatOneRunGives(t *testing.T) {
	p, cfg := protocol(t, "sqlite-client-clock"), config(36, sim.Skew, sim.Pause)
	whole := search.Run(t.Context(), search.Local{}, p, cfg)
	require.True(t, whole.Failed())

	dir := t.TempDir()
	run := func(cfg search.Config, stopAfter int) search.Result {
		return campaignUntil(t, search.Local{}, p, cfg, dir, stopAfter)
	}
	cut := run(cfg, 15)
	require.ErrorIs(t, cut.Undecided, search.ErrInterrupted)
	require.Equal(t, 15, cut.Tally.Cases)
	assert.Equal(t, fingerprint(whole), fingerprint(run(cfg, 14)), "had it started again, it would have stopped at 14")

	for _, index := range []int{3, 1, 2} {
		part := cfg
		part.Shard = search.Shard{Index: index, Of: 3}
		require.Equal(t, 12, run(part, 0).Tally.Cases)
		if index == 1 {
			merged, err := campaign.Merge([]string{dir})
			require.NoError(t, err)
			require.EqualError(t, merged[0].Gaps, "missing shard 2/3")
		}
	}
	merged, err := campaign.Merge([]string{dir})
	require.NoError(t, err)
	require.NoError(t, merged[0].Gaps)
	cfg.Resume = &merged[0].State
	joined := search.Run(t.Context(), search.Local{}, p, cfg)
	assert.Equal(t, fingerprint(whole), fingerprint(joined))
	assert.Equal(t, whole.Tally, joined.Tally)
}
