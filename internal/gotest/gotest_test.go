package gotest_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/internal/recipetest"
	_ "github.com/locksim/locksim/protocols/db"
	"github.com/locksim/locksim/sim"
)

// TestUsersLock is the user's test. It passes as it stands, and the others run
// it in a process of its own with a flawed lock.
func TestUsersLock(t *testing.T) {
	t.Parallel()
	name, opts := "sqlite-row", []sim.Option{sim.Faults(sim.Skew), sim.Seed(1), sim.Cases(20)}
	if os.Getenv("FLAWED") != "" {
		name = "sqlite-client-clock"
	}
	if os.Getenv("ACCEPT") != "" {
		opts = append(opts, sim.Accept("lease:skew", "progress:skew"))
	}
	p := recipetest.Named(t, name).Protocol
	p.Name = ""
	sim.Check(t, p, opts...)
}

func TestASecondLockInParallel(t *testing.T) {
	t.Parallel()
	sim.Check(t, recipetest.Named(t, "sqlite-row-fenced").Protocol, sim.Seed(2), sim.Cases(20))
}

func goTest(t *testing.T, dir string, env []string, args ...string) (output string, passed bool) {
	self, err := os.Executable()
	require.NoError(t, err)
	cmd := exec.Command(self, append([]string{"-test.v", "-test.run=^TestUsersLock$"}, args...)...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	out, err := cmd.CombinedOutput()
	return string(out), err == nil
}

func TestAFailureIsExplainedSavedAndReplayedFirst(t *testing.T) {
	dir, flawed := t.TempDir(), []string{"FLAWED=1"}
	out, passed := goTest(t, dir, flawed)
	require.False(t, passed, out)
	assert.Contains(t, out, "broken promise lease:skew")
	assert.Contains(t, out, "clock stepped")
	assert.Contains(t, out, "go test -run '^TestUsersLock$/^lease-skew$'")
	for _, ext := range []string{".yaml", ".jsonl", ".html"} {
		assert.FileExists(t, filepath.Join(dir, "testdata", "locksim", "TestUsersLock", "lease-skew"+ext))
	}

	out, passed = goTest(t, dir, flawed)
	assert.False(t, passed)
	assert.Contains(t, out, "--- FAIL: TestUsersLock/lease-skew")
	assert.NotContains(t, out, "TestUsersLock/search")

	out, passed = goTest(t, dir, append(flawed, "ACCEPT=1"))
	assert.True(t, passed, out)
	assert.Contains(t, out, "accepted lease:skew")

	out, passed = goTest(t, dir, nil)
	assert.True(t, passed, out)
	assert.Contains(t, out, "--- PASS: TestUsersLock/lease-skew")
	assert.Contains(t, out, "lease was broken when this file was saved, and is now ok")
}

func TestRapidsFlagsAndShortAreHonoured(t *testing.T) {
	out, passed := goTest(t, t.TempDir(), nil, "-rapid.seed=77", "-rapid.checks=40", "-test.short")
	assert.True(t, passed, out)
	assert.Regexp(t, `8 cases on sqlite [\d.]+, seed 77,`, out)
}
