package search_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/search/seedfile"
	"github.com/locksim/locksim/sim"
)

func TestEachKindOfBreakHasItsStanding(t *testing.T) {
	finding := func(promised, accepted bool, followsFrom ...checker.Property) *search.Finding {
		f := &search.Finding{Promised: promised, Accepted: accepted, FollowsFrom: followsFrom}
		f.Property = checker.Data
		return f
	}
	pitfall := search.Violation{Property: checker.Data}
	damage := search.Violation{Property: checker.Data, Damage: true}
	bug := search.Violation{Property: checker.Data, Promised: true}
	for i, c := range []struct {
		want       search.Standing
		findings   []*search.Finding
		violations []search.Violation
	}{
		{search.Pitfall, nil, []search.Violation{pitfall}},
		{search.Pitfall, nil, []search.Violation{damage, pitfall}},
		{search.Damage, nil, []search.Violation{damage}},
		// An old shard's violation does not say that it is damage, and its finding does.
		{search.Damage, []*search.Finding{finding(false, false, checker.Lease)}, []search.Violation{pitfall}},
		{search.Unexamined, nil, []search.Violation{pitfall, bug}},
		{search.Accepted, []*search.Finding{finding(true, true), finding(false, false)}, []search.Violation{bug}},
		{search.Broken, []*search.Finding{finding(true, true), finding(true, false)}, []search.Violation{bug}},
	} {
		r := search.Result{Findings: c.findings}
		r.Tally.Verdicts = map[checker.Property]checker.Verdict{checker.Data: checker.Broken}
		r.Tally.Violations, r.Tally.Kept = c.violations, map[checker.Property]int{checker.Data: 1}
		assert.Equal(t, c.want, r.Standings().Of[checker.Data], i)
		assert.Equal(t, c.want == search.Pitfall, len(r.Standings().With(search.Kept)) == 1, i)
		r.Undecided = errors.New("interrupted")
		assert.Empty(t, r.Standings().With(search.Kept), i)
	}
}

func TestAPromiseIsKeptOnlyIfACaseInsideItCheckedIt(t *testing.T) {
	p := protocol(t, "sqlite-row")
	crash := sim.Schedule{Faults: []sim.Fault{{Kind: sim.Crash, Client: "A", At: "release"}}}
	result, _ := search.Replay(t.Context(), search.Local{}, p, seedfile.File{Schedule: crash}, nil)
	standings := result.Standings().Of
	assert.Equal(t, search.Kept, standings[checker.Lease])
	assert.Equal(t, search.Held, standings[checker.Exclusion], "it is promised only with no fault")
	assert.Equal(t, search.Held, standings[checker.Deadline], "it is not promised")
	assert.Equal(t, search.NotApplicable, standings[checker.Token])

	searched := search.Run(t.Context(), search.Local{}, p, config(5, sim.Crash))
	assert.Equal(t, search.Kept, searched.Standings().Of[checker.Exclusion], "the first case has no fault")
}

func TestDamageIsNeverThePitfall(t *testing.T) {
	p := protocol(t, "sqlite-client-clock")
	for want, cfg := range map[search.Standing]search.Config{
		search.Damage:  config(30, sim.Skew),
		search.Pitfall: config(60, sim.Skew, sim.Pause),
	} {
		result := search.Run(t.Context(), search.Local{}, p, cfg)
		require.True(t, result.Failed())
		assert.Equal(t, want, result.Standings().Of[checker.Exclusion])
		for _, f := range result.Findings {
			if f.Promised {
				continue
			}
			replayed, _ := search.Replay(t.Context(), search.Local{}, p, f.Seed, nil)
			assert.Equal(t, want, f.Standing(), f.ID())
			assert.Equal(t, want == search.Damage, replayed.Failed(), f.ID())
			assert.Equal(t, replayed.Standings().With(search.Broken), f.FollowsFrom, f.ID())
		}
	}
}

func TestAPitfallDoesNotShrinkIntoDamage(t *testing.T) {
	// Every case with two clients breaks a promise too, so the pitfall must keep a third.
	runner := tamperingRunner(func(job search.Job, c *search.Case) error {
		if job.Schedule.Clients == 2 {
			c.Check.Findings = append(c.Check.Findings, checker.Finding{Property: checker.Progress})
		}
		return nil
	})
	cfg := config(1)
	cfg.Only = &sim.Schedule{Clients: 3, Faults: []sim.Fault{{Kind: sim.Pause, Client: "A", At: "before-write"}}}
	result := search.Run(t.Context(), runner, protocol(t, "sqlite-row"), cfg)
	require.NotEmpty(t, result.Findings)
	for _, f := range result.Findings {
		assert.Equal(t, 3, f.Seed.Schedule.Clients, f.ID())
	}
}

func TestAVariantThatKillsItsProcessIsReported(t *testing.T) {
	cfg := config(1)
	cfg.Only = &sim.Schedule{Clients: 3, Faults: []sim.Fault{{Kind: sim.Pause, Client: "A", At: "before-write"}}}
	result := search.Run(t.Context(), tamperingRunner(func(job search.Job, _ *search.Case) error {
		if job.Schedule.Clients == 2 {
			return search.ErrFatal
		}
		return nil
	}), protocol(t, "sqlite-row"), cfg)
	require.ErrorIs(t, result.Undecided, search.ErrFatal)
	assert.Equal(t, 2, result.Unjudged.Seed.Schedule.Clients)
}
