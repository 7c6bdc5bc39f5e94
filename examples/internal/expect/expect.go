// Package expect has what the examples share: assertions on saved schedules,
// and the search that finds a known bug afresh.
package expect

import (
	"flag"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/sim"
)

// Broken fails the test unless the schedule testdata/locksim/NAME.yaml breaks
// the property on p. sim.Accept lets a known finding pass, and this shows that
// it is still there.
func Broken(t *testing.T, p sim.Protocol, name string, property checker.Property) {
	t.Helper()
	require.Equal(t, checker.Broken, replay(t, p, name)[property], "%s under %s", property, name)
}

// Kept fails the test unless p keeps the property under that schedule.
func Kept(t *testing.T, p sim.Protocol, name string, property checker.Property) {
	t.Helper()
	require.Equal(t, checker.OK, replay(t, p, name)[property], "%s under %s", property, name)
}

func replay(t *testing.T, p sim.Protocol, name string) map[checker.Property]checker.Verdict {
	t.Helper()
	schedule, err := sim.ReadSchedule(filepath.Join("testdata", "locksim", name+".yaml"))
	require.NoError(t, err)
	history, err := sim.Run(t.Context(), p, schedule)
	require.NoError(t, err)
	result, err := checker.Check(t.Context(), history, checker.Options{})
	require.NoError(t, err)
	return result.Verdicts
}

var hunt = flag.Bool("hunt", false, "search for known bugs afresh, and fail on finding them")

// Hunt searches p as if nothing were known about it, for up to 2,000 cases. It
// is meant to fail, so it runs only with the flag -hunt.
func Hunt(t *testing.T, p sim.Protocol, opts ...sim.Option) {
	t.Helper()
	if !*hunt {
		t.Skip("this search fails by design; run it with -hunt")
	}
	sim.Check(t, p, append(opts, sim.Cases(2000))...)
}
