// Package recipetest holds the checks that every built-in protocol's tests share.
package recipetest

import (
	"errors"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/internal/recipe"
	"github.com/locksim/locksim/internal/report/terminal"
	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/search/bridge"
	"github.com/locksim/locksim/internal/search/seedfile"
	"github.com/locksim/locksim/sim"
)

// Named returns a registered recipe, after Need.
func Named(t testing.TB, name string) recipe.Recipe {
	t.Helper()
	r, err := recipe.Find(name)
	require.NoError(t, err)
	Need(t, r.Servers...)
	return r
}

// Need skips the test if a server is missing, and fails it where CI is set or the server was named.
func Need(t testing.TB, servers ...sim.Server) {
	t.Helper()
	for _, server := range servers {
		_, err := driver.Handle(server).Driver().Find(false)
		if driver.Skippable(err) {
			t.Skip(err)
		}
		require.NoError(t, err)
	}
}

// Search runs a search that must decide. faults is a list as --faults takes it.
func Search(t testing.TB, p sim.Protocol, faults string, cfg search.Config) search.Result {
	t.Helper()
	Need(t, p.Servers...)
	var err error
	cfg.Kinds, err = schedule.ParseKinds(faults)
	require.NoError(t, err)
	cfg.UntilFired = true
	result := search.Run(t.Context(), search.Local{}, bridge.Lower(p), cfg)
	require.NoError(t, result.Undecided)
	return result
}

// A Row is what a search under some faults must find.
type Row struct {
	Faults string
	Cases  int
	// Breaks must be broken and Holds must be ok. No promise may be broken.
	Breaks, Holds []checker.Property
}

// Check searches p, with a fixed seed, and compares the verdicts with the row.
func (row Row) Check(t testing.TB, p sim.Protocol) {
	t.Helper()
	result := Search(t, p, row.Faults, search.Config{Plan: search.Plan{Seed: 1}, Cases: row.Cases, SkipPitfalls: true})
	for _, f := range result.Findings {
		assert.Failf(t, "a promise was broken", "%s\n%s", terminal.Headline(f), terminal.Finding(f))
	}
	for _, property := range row.Breaks {
		assert.Equal(t, checker.Broken, result.Tally.Verdicts[property], "%s of %s under %s", property, p.Name, row.Faults)
	}
	for _, property := range row.Holds {
		assert.Equal(t, checker.OK, result.Tally.Verdicts[property], "%s of %s under %s", property, p.Name, row.Faults)
	}
	assert.Empty(t, result.Tally.Warnings)
}

// Caught checks that a search under a flawed recipe's faults breaks the promise
// that it should within the given number of cases, with at most two faults.
func Caught(t testing.TB, r recipe.Recipe, cases int) {
	t.Helper()
	Need(t, r.Servers...)
	var caught *search.Finding
	enough := errors.New("caught")
	result := search.Run(t.Context(), search.Local{}, bridge.Lower(r.Protocol), search.Config{
		Plan: search.Plan{Seed: 1, Kinds: schedule.Distinct(r.Under)}, Cases: cases, SkipPitfalls: true,
		OnFinding: func(f *search.Finding) error {
			if f.Promised && f.Property == r.Breaks {
				caught = f
				return enough
			}
			return nil
		},
	})
	require.ErrorIs(t, result.Undecided, enough, "%s did not break %s in %d cases", r.Name, r.Breaks, cases)
	assert.LessOrEqual(t, len(caught.Faults), 2, terminal.Finding(caught))
	assert.Empty(t, caught.Replays.Caveat())
}

// Deterministic checks that each case of a search gives the same history twice.
func Deterministic(t testing.TB, p sim.Protocol, faults string, cases int) {
	t.Helper()
	Need(t, p.Servers...)
	kinds, err := schedule.ParseKinds(faults)
	require.NoError(t, err)
	schedules := search.Schedules(bridge.Lower(p), search.Plan{Seed: 2, Kinds: kinds})
	for number := 1; number <= cases; number++ {
		file := seedfile.File{Schedule: schedules(number)}
		first, second := Replay(t, p, file), Replay(t, p, file)
		require.Equal(t, first.Digest, second.Digest, "case %d:\n%s", number, seedfile.Encode(file))
	}
}

// Replay runs one schedule, which must give a history.
func Replay(t testing.TB, p sim.Protocol, file seedfile.File) search.Case {
	t.Helper()
	Need(t, p.Servers...)
	result, c := search.Replay(t.Context(), search.Local{}, bridge.Lower(p), file, nil)
	require.NotEmpty(t, c.Digest, "%v", result.Undecided)
	return c
}

// SameOnBothClocks checks that a schedule breaks the given properties, and gives
// the same verdicts on the wall clock as on simulated time.
func SameOnBothClocks(t testing.TB, p sim.Protocol, s sim.Schedule, breaks ...checker.Property) {
	t.Helper()
	simulated, wall := Replay(t, p, seedfile.File{Schedule: s}), Replay(t, p, seedfile.File{Schedule: s, Wall: true})
	for _, property := range breaks {
		assert.Equal(t, checker.Broken, simulated.Check.Verdicts[property], property)
	}
	assert.Equal(t, simulated.Check.Verdicts, wall.Check.Verdicts)
	assert.True(t, slices.Equal(simulated.Fired, wall.Fired), "fired %v, and %v on the wall clock", simulated.Fired, wall.Fired)
}
