package protocols_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/internal/recipe"
	"github.com/locksim/locksim/internal/report/terminal"
	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/search/bridge"
	"github.com/locksim/locksim/internal/testkit/recipetest"
)

// simrun runs these on the stock runtime, but a reader's copy runs on the patched one.
func TestTheSoundLocksKeepTheirPromisesOnThePatchedRuntime(t *testing.T) {
	for _, r := range recipe.All() {
		if r.Class != recipe.Sound {
			continue
		}
		t.Run(r.Name, func(t *testing.T) {
			recipetest.Need(t, r.Servers...)
			p := bridge.Lower(r.Protocol)
			require.NoError(t, p.Unpatched)
			cfg := search.Config{Plan: search.Plan{Seed: 1, Kinds: []schedule.Kind{schedule.Pause, schedule.Skew, schedule.Crash}}}
			cfg.Cases, cfg.UntilFired, cfg.SkipPitfalls = 6, true, true
			result := search.Run(t.Context(), search.Local{}, p, cfg)
			require.NoError(t, result.Undecided)
			for _, f := range result.Findings {
				assert.Fail(t, terminal.Headline(f), terminal.Finding(f))
			}
			assert.Empty(t, result.Tally.Warnings)
		})
	}
}

func TestSavedSeedsKeepTheirVerdictsOnThePatchedRuntime(t *testing.T) {
	for _, s := range seeds(t, "seeds/*") {
		t.Run(filepath.Base(s.path), func(t *testing.T) {
			s.Schedule.Runtime = schedule.Patched
			c := recipetest.Replay(t, recipetest.Named(t, s.Protocol).Protocol, s.File)
			require.True(t, c.Patched)
			assert.Equal(t, s.Verdicts, c.Check.Verdicts)
		})
	}
}
