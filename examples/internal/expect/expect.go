// Package expect has what the examples share: assertions on saved schedules,
// and the search that finds a known bug afresh.
package expect

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/sim"
)

// Exact fails the test unless the schedule testdata/locksim/NAME.yaml gives, on p,
// the history whose digest the file records. It returns that history's verdicts.
func Exact(t *testing.T, p sim.Protocol, name string) map[checker.Property]checker.Verdict {
	t.Helper()
	h, verdicts := replay(t, p, saved(name))
	require.Equal(t, recordedDigest(t, saved(name)), h.Digest(), "the digest of %s, whose verdicts are %v", name, verdicts)
	return verdicts
}

// Broken is Exact for a schedule that must break the property, by the cause with the given id.
// It shows that a known bug is still there, and returns the cause.
func Broken(t *testing.T, p sim.Protocol, name string, property checker.Property, id string) sim.Cause {
	t.Helper()
	require.Equal(t, checker.Broken, Exact(t, p, name)[property], "%s under %s", property, name)
	cause := causeOf(t, p, saved(name), property)
	require.Equal(t, id, cause.ID, cause.Story)
	return cause
}

func causeOf(t *testing.T, p sim.Protocol, path string, property checker.Property) sim.Cause {
	t.Helper()
	schedule, err := sim.ReadSchedule(path)
	require.NoError(t, err)
	causes, err := sim.Causes(t.Context(), p, schedule)
	require.NoError(t, err)
	return causes[property]
}

// Kept fails the test unless p keeps the property under a saved schedule. It ignores
// the file's digest, which is that of another lock.
func Kept(t *testing.T, p sim.Protocol, name string, property checker.Property) {
	t.Helper()
	_, verdicts := replay(t, p, saved(name))
	require.Equal(t, checker.OK, verdicts[property], "%s under %s", property, name)
}

func saved(name string) string { return filepath.Join("testdata", "locksim", name+".yaml") }

// replay runs the schedule in a file, and checks its history.
func replay(t *testing.T, p sim.Protocol, path string) (history.History, map[checker.Property]checker.Verdict) {
	t.Helper()
	schedule, err := sim.ReadSchedule(path)
	require.NoError(t, err)
	h, err := sim.Run(t.Context(), p, schedule)
	require.NoError(t, err)
	result, err := checker.Check(t.Context(), h, checker.Options{})
	require.NoError(t, err)
	return h, result.Verdicts
}

func recordedDigest(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	var file struct{ Digest string }
	require.NoError(t, yaml.Unmarshal(content, &file))
	return file.Digest
}
