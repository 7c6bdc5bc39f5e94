package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The scripts run simrun as this test's own binary, which has the patch. A user's simrun has not.
func TestOnlyALibraryRecipeHasSimrunRebuilt(t *testing.T) {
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
}
