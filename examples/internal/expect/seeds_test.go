package expect

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// digestCheck matches a call that compares a saved schedule's digest, and captures the schedule's name.
var digestCheck = regexp.MustCompile(`expect\.(?:Exact|Broken)\(.*?, "([^"\n]+)"(?:, checker|\))`)

// tableCheck matches a loop that makes that call for each row of a table named bugs, and tableRow captures a row's schedule.
var (
	tableCheck = regexp.MustCompile(`range bugs \{\n.*\n\s*expect\.Broken\(t, .*, bug\.name, `)
	tableRow   = regexp.MustCompile(`\t\{\w+, "([^"\n]+)", checker`)
)

// transient matches the files that a search keeps only while it runs. Other packages' tests
// run beside this one, so those files and their folders come and go.
var transient = regexp.MustCompile(`^(unfinished|unshrunk)(-\d+)?\.yaml$`)

// sim.Check replays a saved schedule without comparing its digest. So each schedule
// must also be named, as a string literal, in a call of Exact or Broken in its example.
func TestEverySavedScheduleIsHeldToItsDigest(t *testing.T) {
	var schedules, checked []string
	require.NoError(t, filepath.WalkDir("../..", func(path string, _ fs.DirEntry, err error) error {
		if errors.Is(err, fs.ErrNotExist) || transient.MatchString(filepath.Base(path)) {
			return nil
		}
		// Another language's history depends on its runtime's release, so its own tests hold each seed to an id.
		if _, missing := os.Stat(filepath.Join(path, "adapters.txt")); missing == nil {
			return fs.SkipDir
		}
		if path == filepath.FromSlash("../../github") { // workflows
			return fs.SkipDir
		}
		if slices.Contains([]string{".yaml", ".yml"}, strings.ToLower(filepath.Ext(path))) {
			schedules = append(schedules, path)
		}
		if strings.HasSuffix(path, "_test.go") {
			checked = append(checked, schedulesCheckedIn(t, path)...)
		}
		return err
	}))
	require.NotEmpty(t, schedules)
	for _, path := range schedules {
		assert.NotEmpty(t, recordedDigest(t, path), "%s has no digest", path)
		assert.True(t, slices.Contains(checked, path), "no test compares the digest of %s", path)
	}
}

// schedulesCheckedIn returns the paths of the schedules whose digests a test file compares.
func schedulesCheckedIn(t *testing.T, testFile string) (paths []string) {
	source, err := os.ReadFile(testFile)
	require.NoError(t, err)
	calls := digestCheck.FindAllStringSubmatch(string(source), -1)
	if tableCheck.Match(source) {
		calls = append(calls, tableRow.FindAllStringSubmatch(string(source), -1)...)
	}
	for _, call := range calls {
		paths = append(paths, filepath.Join(filepath.Dir(testFile), saved(call[1])))
	}
	return paths
}
