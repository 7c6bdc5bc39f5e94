package shapes_test

import (
	"flag"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/sim"
)

// A search of your own can assert what promises cannot say: here, that a crash
// alone never costs the lock its exclusion.
func TestInsideRapid(t *testing.T) {
	schedules := sim.Schedules(plain, sim.Faults(sim.Crash))
	setDefault(t, "rapid.seed", "1")
	setDefault(t, "rapid.checks", "10")
	rapid.Check(t, func(t *rapid.T) {
		history, err := sim.Run(t.Context(), plain, schedules.Draw(t, "schedule"))
		require.NoError(t, err)
		result, err := checker.Check(t.Context(), history, checker.Options{})
		require.NoError(t, err)
		require.Empty(t, result.Findings)
	})
}

// setDefault sets one of rapid's flags for one test, unless it has been given.
func setDefault(t *testing.T, name, value string) {
	f := flag.Lookup(name)
	if f.Value.String() == f.DefValue {
		require.NoError(t, f.Value.Set(value))
		t.Cleanup(func() { require.NoError(t, f.Value.Set(f.DefValue)) })
	}
}
