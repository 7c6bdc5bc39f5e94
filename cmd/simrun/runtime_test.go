package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/internal/testkit/recipetest"
)

// The scripts run simrun as this test's own binary, which has the patch. A user's simrun has not.
func TestOnlyALibraryRecipeOrATopologyHasSimrunRebuilt(t *testing.T) {
	dir := t.TempDir()
	simrun := filepath.Join(dir, "simrun")
	out, err := exec.CommandContext(t.Context(), "go", "build", "-buildvcs=false", "-o", simrun, ".").CombinedOutput()
	require.NoError(t, err, "%s", out)
	run := func(variable string, args ...string) (int, string) {
		cmd := exec.CommandContext(t.Context(), simrun, args...)
		cmd.Dir, cmd.Env = dir, append(os.Environ(), variable)
		out, _ := cmd.CombinedOutput() // the status is checked instead
		return cmd.ProcessState.ExitCode(), string(out)
	}

	cache := t.TempDir()
	status, printed := run("XDG_CACHE_HOME="+cache, "run", "sqlite-row", "--faults", "none", "--cases", "2")
	assert.Zero(t, status, printed)
	assert.NoDirExists(t, filepath.Join(cache, "locksim", "rebuilt"))

	skew := []string{"run", "etcd-concurrency", "--faults", "skew", "--cases", "3", "--seed", "1"}
	status, printed = run("LOCKSIM_RUNTIME=", skew...)
	assert.Zero(t, status, printed)
	status, printed = run("LOCKSIM_RUNTIME=stock", skew...)
	assert.Equal(t, 3, status, printed)
	assert.Contains(t, printed, "skew could not reach it")
	status, printed = run("XDG_CACHE_HOME="+simrun, skew...)
	assert.Equal(t, 3, status, printed)
	assert.Contains(t, printed, "the cache for patched builds cannot be used")

	recipetest.Named(t, "redis-nx")
	require.NoError(t, os.WriteFile(filepath.Join(dir, "typed.yaml"), []byte("{protocol: redis-nx, topology: sentinel, ttl: 2s}"), 0o644))
	for _, args := range [][]string{
		{"run", "redis-nx", "--topology", "sentinel", "--faults", "none", "--cases", "1", "--seed", "1", "--shard", "1/1", "--out", "shard"},
		{"merge", "shard"},
		{"replay", "typed.yaml"},
	} {
		status, printed = run("LOCKSIM_RUNTIME=", args...)
		assert.Zero(t, status, printed)
		assert.Contains(t, printed, "(sentinel), 1 case: passed")
		assert.NotContains(t, printed, "without locksim's patch")
	}
}
