package gotest_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/internal/testkit/recipetest"
)

// shell runs a command in dir, on the flawed lock, and requires that it fails.
func shell(t *testing.T, dir, command string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "sh", "-c", command)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), flawed...)
	out, err := cmd.CombinedOutput()
	require.Error(t, err, "%s", out)
	return string(out)
}

func pagesIn(t *testing.T, dir string) []string {
	t.Helper()
	pages, err := filepath.Glob(filepath.Join(dir, "testdata", "locksim", "TestUsersLock", "*.html"))
	require.NoError(t, err)
	return pages
}

func TestThePagesCommandNeedsNoFileAndLeavesNone(t *testing.T) {
	dir := t.TempDir()
	out, _ := goTest(t, dir, flawed)
	assert.Len(t, regexp.MustCompile(`\.html`).FindAllString(out, -1), 1, out)
	pages := pagesIn(t, dir)
	require.Len(t, pages, 1)
	page, err := os.ReadFile(pages[0])
	require.NoError(t, err)
	assert.NotContains(t, string(page), dir)
	require.NoError(t, os.RemoveAll(dir))

	out = shell(t, "..", recipetest.CommandOn(string(page)))
	assert.Contains(t, out, "--- FAIL: TestUsersLock/LOCKSIM_SCHEDULE")
	assert.Regexp(t, `promises BROKEN +lease`, out)
	assert.NotRegexp(t, `differs|TestUsersLock/search`, out)
	assert.NoDirExists(t, filepath.Join("testdata", "locksim"))
}

func TestAGivenScheduleIsAllThatRuns(t *testing.T) {
	const given = "LOCKSIM_SCHEDULE=faults: [{kind: pause, client: A, for: 45s}]"
	for _, test := range []string{"TestUsersLock", "FuzzUsersLock"} {
		dir := t.TempDir()
		saved := filepath.Join(dir, "testdata", "locksim", test)
		require.NoError(t, os.MkdirAll(saved, 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(saved, "bad.yaml"), []byte("not a schedule"), 0o644))
		out, passed := goTest(t, dir, []string{given}, "-test.run=^"+test+"$", "-test.artifacts", "-test.outputdir="+dir)
		assert.True(t, passed, out)
		assert.Len(t, regexp.MustCompile(`pitfalls +exclusion, data`).FindAllString(out, -1), 1, out)
		assert.NotContains(t, out, "/search")
		assert.Contains(t, out, "=== ARTIFACTS "+test)
	}
	out, passed := goTest(t, t.TempDir(), []string{"LOCKSIM_SCHEDULE=clients: many"})
	assert.False(t, passed)
	assert.Contains(t, out, "$LOCKSIM_SCHEDULE: line 1")
}
