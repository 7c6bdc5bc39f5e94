//go:build unix

package postgres

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/internal/recipetest"
	"github.com/locksim/locksim/internal/seam"
	"github.com/locksim/locksim/internal/sqlnode/sqltest"
	"github.com/locksim/locksim/sim"
)

func TestABackendThatDiesGivesNoVerdict(t *testing.T) {
	err := sqltest.Try(t, Server(), func(n *sim.Node) {
		db := DB(n)
		require.NoError(t, syscall.Kill(sqltest.Value[int](t, db, `SELECT pg_backend_pid()`), syscall.SIGKILL))
		_, _ = db.Exec(`SELECT 1`)
	})
	require.ErrorContains(t, err, "terminated by signal 9")
	sqltest.During(t, Server(), func(n *sim.Node) { sqltest.Exec(t, DB(n), `SELECT 1`) })
}

// wrap has the driver find a script in place of the server.
func wrap(t *testing.T, script string) {
	recipetest.Need(t, Server())
	program, err := product.Program.Find()
	require.NoError(t, err)
	program, err = filepath.EvalSymlinks(program)
	require.NoError(t, err)
	// The server's user could not enter the test's own folder.
	dir, err := os.MkdirTemp("/tmp", "locksim-test-")
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, os.RemoveAll(dir)) })
	require.NoError(t, os.Chmod(dir, 0o755))
	require.NoError(t, os.Symlink(filepath.Join(filepath.Dir(program), "initdb"), filepath.Join(dir, "initdb")))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "postgres"), fmt.Appendf(nil, "#!/bin/sh\nreal=%q\n%s\n", program, script), 0o755))
	t.Setenv(product.Program.Env, dir)
	t.Setenv("XDG_CACHE_HOME", filepath.Join(dir, "cache"))
}

func TestAServerOnRealTimeIsRefused(t *testing.T) {
	wrap(t, `unset LD_PRELOAD; exec "$real" "$@"`)
	_, err := installed.Prepare(t.Context(), seam.Spec{})
	var missing *seam.MissingError
	require.ErrorAs(t, err, &missing)
	assert.Contains(t, missing.Cause, "does not follow simulated time")
	assert.True(t, missing.Named && missing.Refused)
}

func TestAnOldReleaseIsRefused(t *testing.T) {
	wrap(t, `echo "postgres (PostgreSQL) 9.6.24"`)
	_, err := installed.Find(false)
	var missing *seam.MissingError
	require.ErrorAs(t, err, &missing)
	assert.Contains(t, missing.Cause, "is release 9.6.24, and locksim needs 14 or later")
	assert.True(t, missing.Named && missing.Refused)
}
