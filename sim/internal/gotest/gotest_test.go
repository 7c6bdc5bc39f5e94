package gotest_test

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/internal/recipe"
	"github.com/locksim/locksim/internal/testkit/recipetest"
	_ "github.com/locksim/locksim/protocols/db"
	"github.com/locksim/locksim/sim"
)

// TestUsersLock is the user's test. It passes as it stands, and the others run
// it in a process of its own, with the lock and the faults that they choose.
func TestUsersLock(t *testing.T) {
	t.Parallel()
	opts := []sim.Option{sim.Cases(20)}
	if depth, err := strconv.Atoi(os.Getenv("DEPTH")); err == nil {
		opts = []sim.Option{sim.Depth(depth)}
	}
	if os.Getenv("UNSEEDED") == "" {
		opts = append(opts, sim.Seed(1))
	}
	if processes, err := strconv.Atoi(os.Getenv("PROCESSES")); err == nil {
		opts = append(opts, sim.Processes(processes))
	}
	kind := os.Getenv("FAULT")
	if kind != "" {
		opts = append(opts, sim.Faults(sim.FaultKind(kind)))
	}
	if os.Getenv("ACCEPT") != "" {
		opts = append(opts, sim.Accept("lease:skew", "progress:skew"))
	}
	r, err := recipe.Find(cmp.Or(os.Getenv("LOCK"), "sqlite-row"))
	require.NoError(t, err)
	p := r.Protocol
	p.Name = ""
	p.Setup = func(n *sim.Node) error {
		drafts, _ := filepath.Glob(os.Getenv("DIE_AFTER"))
		if len(drafts) > 0 {
			go panic("on the lock's own goroutine")
		}
		return r.Setup(n)
	}
	p.Open = func(n *sim.Node) (sim.Lock, error) {
		dieIfAsked(n)
		return r.Open(n)
	}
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

var flawed = []string{"LOCK=sqlite-client-clock", "FAULT=skew"}

func TestAFailureIsExplainedSavedAndReplayedFirst(t *testing.T) {
	dir := t.TempDir()
	out, passed := goTest(t, dir, flawed)
	require.False(t, passed, out)
	assert.Contains(t, out, "broken promise lease:skew")
	assert.Contains(t, out, "clock stepped")
	assert.Regexp(t, `go test -C \S+`+filepath.Base(dir)+`'? -run '\^TestUsersLock\$/\^lease-skew\$'`, out)
	assert.Contains(t, out, "-rapid.seed=1 -rapid.checks=20")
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

	out, passed = goTest(t, dir, []string{"LOCKSIM_RUNTIME=stock"})
	assert.True(t, passed, out)
	assert.Contains(t, out, "--- SKIP: TestUsersLock/lease-skew")
	assert.Contains(t, out, "The reason: LOCKSIM_RUNTIME is stock")
}

func TestASoundLockAndABrokenOneReadDifferently(t *testing.T) {
	out, passed := goTest(t, t.TempDir(), []string{"FAULT=pause"})
	require.True(t, passed, out)
	assert.Regexp(t, `promises kept +exclusion, lease, data,(?s:.*)pitfalls +exclusion, data \((?s:.*)not checked +token`, out)
	assert.NotRegexp(t, `(?i)broken`, out)

	out, _ = goTest(t, t.TempDir(), flawed)
	assert.Regexp(t, `promises BROKEN +lease(?s:.*)damage +exclusion`, out)
	assert.NotContains(t, out, "pitfall")
}

func TestRapidsFlagsAndShortAreHonoured(t *testing.T) {
	out, passed := goTest(t, t.TempDir(), nil, "-rapid.seed=77", "-rapid.checks=40", "-test.short")
	assert.True(t, passed, out)
	assert.Regexp(t, `8 cases on sqlite [\d.]+, seed 77,`, out)
}

func TestRapidsVariablesAreHonoured(t *testing.T) {
	out, passed := goTest(t, t.TempDir(), []string{"RAPID_SEED=77", "RAPID_CHECKS=2"})
	assert.True(t, passed, out)
	assert.Regexp(t, ` 2 cases on sqlite [\d.]+, seed 77,`, out)
	assert.Contains(t, out, "more cases were run, until each kind of fault had fired")
}

func TestADepthRunsToCompletion(t *testing.T) {
	out, passed := goTest(t, t.TempDir(), []string{"DEPTH=2", "FAULT=cancel"})
	assert.True(t, passed, out)
	assert.Regexp(t, `Covered: every single fault at each of \d+ points, and every pair,`, out)
}

func TestWhatWasAskedForAndNotTestedFails(t *testing.T) {
	for why, env := range map[string][]string{
		"skew could not reach it":         {"FAULT=skew", "LOCKSIM_RUNTIME=stock"},
		"must be stock, patched or empty": {"LOCKSIM_RUNTIME=of"},
		"it must be from 0 to 3":          {"DEPTH=4"},
		"failover does not apply":         {"FAULT=failover"},
		"postgres is not available":       {"LOCK=postgres-row", "LOCKSIM_POSTGRES=/nowhere", "CI="},
	} {
		out, passed := goTest(t, t.TempDir(), env, "-rapid.checks=3")
		assert.False(t, passed, out)
		assert.Contains(t, out, why)
	}
}

func TestASavedFaultThatNoLongerFiresFails(t *testing.T) {
	dir := t.TempDir()
	saved := filepath.Join(dir, "testdata", "locksim", "TestUsersLock")
	require.NoError(t, os.MkdirAll(saved, 0o755))
	seed := "faults: [{kind: pause, client: A, at: release, message: 50}]"
	require.NoError(t, os.WriteFile(filepath.Join(saved, "old.yaml"), []byte(seed), 0o644))
	for _, ci := range []string{"CI=", "CI=true"} {
		out, passed := goTest(t, dir, []string{ci})
		assert.False(t, passed, ci)
		assert.Contains(t, out, "old.yaml no longer tests what it was saved for: fault 1 of the schedule never fired", ci)
	}
}

// Without -v, package testing loses the log of a test whose process dies.
func TestABrokenPromiseOutlivesACrashWhileItIsShrunk(t *testing.T) {
	dir, draft := t.TempDir(), filepath.Join("testdata", "locksim", "TestUsersLock", "unshrunk.yaml")
	out, passed := goTest(t, dir, append(flawed, "DIE_AFTER="+draft), "-test.v=false")
	require.False(t, passed)
	assert.Contains(t, out, "panic: on the lock's own goroutine")
	assert.Contains(t, out, "broken promise: lease")
	assert.Len(t, pagesIn(t, dir), 1)

	out, passed = goTest(t, dir, flawed)
	assert.False(t, passed)
	assert.Contains(t, out, "--- FAIL: TestUsersLock/unshrunk")
	assert.Contains(t, out, "=== RUN   TestUsersLock/unfinished", "the variant that was running is left too")
}

func TestASeedThatWasDrawnIsToldBeforeTheFirstCase(t *testing.T) {
	out, passed := goTest(t, t.TempDir(), []string{"UNSEEDED=1", "DIE_AFTER=."}, "-test.v=false")
	assert.False(t, passed)
	assert.Regexp(t, `searching with -rapid.seed=\d+`, out)
}

func TestASearchEndsBeforeTheTimeoutDoes(t *testing.T) {
	out, passed := goTest(t, t.TempDir(), nil, "-rapid.checks=1000000", "-test.timeout=10s")
	assert.False(t, passed)
	assert.Contains(t, out, "since go test's -timeout is near")
}
