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
	"github.com/locksim/locksim/internal/search/seedfile"
	"github.com/locksim/locksim/sim"
)

// Named returns the registered recipe of that name. It calls Need for the recipe's servers.
func Named(t testing.TB, name string) recipe.Recipe {
	t.Helper()
	r, err := recipe.Find(name)
	require.NoError(t, err)
	Need(t, r.Servers...)
	return r
}

// Need skips the test if a server is missing. It fails the test instead if CI is set,
// or if the server's own variable names it.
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

// Kinds parses a list of faults as --faults takes it.
func Kinds(t testing.TB, faults string) []sim.FaultKind {
	t.Helper()
	kinds, err := schedule.ParseKinds(faults)
	require.NoError(t, err)
	return kinds
}

// A Row is what a search under some faults must find.
type Row struct {
	// Faults is a list as --faults takes it.
	Faults string
	Cases  int
	// Breaks must be broken and Holds must be ok. No promise may be broken.
	Breaks, Holds []checker.Property
}

// Check searches p, with a fixed seed, and compares the verdicts with the row.
func (row Row) Check(t testing.TB, p sim.Protocol) {
	t.Helper()
	Need(t, p.Servers...)
	result := search.Run(t.Context(), search.Local{}, recipe.Lower(p), search.Config{
		Plan:         search.Plan{Seed: 1, Kinds: Kinds(t, row.Faults)},
		Cases:        row.Cases,
		UntilFired:   true,
		SkipPitfalls: true,
	})
	require.NoError(t, result.Undecided)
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

// Find searches p, with a fixed seed, and returns the first broken promise that wanted
// accepts, minimised. It fails the test if there is none in the given number of cases.
// Nil kinds are the default faults.
func Find(t testing.TB, p sim.Protocol, kinds []sim.FaultKind, cases int, wanted func(*search.Finding) bool) *search.Finding {
	t.Helper()
	Need(t, p.Servers...)
	var found *search.Finding
	errFound := errors.New("found")
	result := search.Run(t.Context(), search.Local{}, recipe.Lower(p), search.Config{
		Plan:         search.Plan{Seed: 1, Kinds: kinds},
		Cases:        cases,
		SkipPitfalls: true,
		OnFinding: func(f *search.Finding) error {
			if !f.Promised || !wanted(f) {
				return nil
			}
			found = f
			return errFound
		},
	})
	require.ErrorIs(t, result.Undecided, errFound, "%d cases of %s did not give the finding", cases, p.Name)
	t.Logf("case %d gave %s", found.Seed.Found.Case, found.ID())
	return found
}

// Caught checks that a search under a flawed recipe's faults first finds a cause that it
// lists, within the given number of cases and with at most two faults.
func Caught(t testing.TB, r recipe.Recipe, cases int) {
	t.Helper()
	f := Find(t, r.Protocol, schedule.Distinct(r.Under), cases, func(*search.Finding) bool { return true })
	assert.Contains(t, r.Causes, f.ID(), terminal.Finding(f))
	assert.LessOrEqual(t, len(f.Faults), 2, terminal.Finding(f))
	assert.Empty(t, f.Replays.Caveat())
}

// Deterministic checks that each case of a search gives the same history twice.
func Deterministic(t testing.TB, p sim.Protocol, faults string, cases int) {
	t.Helper()
	Need(t, p.Servers...)
	schedules := search.Schedules(recipe.Lower(p), search.Plan{Seed: 2, Kinds: Kinds(t, faults)})
	for number := 1; number <= cases; number++ {
		file := seedfile.File{Schedule: schedules(number)}
		first := Replay(t, p, file)
		second := Replay(t, p, file)
		require.Equal(t, first.Digest, second.Digest, "case %d:\n%s", number, seedfile.Encode(file))
	}
}

// Replay runs one schedule, which must give a history.
func Replay(t testing.TB, p sim.Protocol, file seedfile.File) search.Case {
	t.Helper()
	Need(t, p.Servers...)
	result, c := search.Replay(t.Context(), search.Local{}, recipe.Lower(p), file, nil)
	require.NotEmpty(t, c.Digest, "%v", result.Undecided)
	return c
}

// SameOnBothClocks checks that a schedule breaks the given properties, and gives
// the same verdicts on the wall clock as on simulated time.
func SameOnBothClocks(t testing.TB, p sim.Protocol, s sim.Schedule, breaks ...checker.Property) {
	t.Helper()
	simulated := Replay(t, p, seedfile.File{Schedule: s})
	wall := Replay(t, p, seedfile.File{Schedule: s, Wall: true})
	for _, property := range breaks {
		assert.Equal(t, checker.Broken, simulated.Check.Verdicts[property], property)
	}
	assert.Equal(t, simulated.Check.Verdicts, wall.Check.Verdicts)
	assert.True(t, slices.Equal(simulated.Fired, wall.Fired), "fired %v, and %v on the wall clock", simulated.Fired, wall.Fired)
}
