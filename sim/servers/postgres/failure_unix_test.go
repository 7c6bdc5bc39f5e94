//go:build unix

package postgres

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/internal/testkit/recipetest"
	"github.com/locksim/locksim/internal/testkit/sqltest"
	"github.com/locksim/locksim/sim"
)

// wrap has the driver find a script in place of the server.
func wrap(t *testing.T, script string) {
	recipetest.Need(t, Server())
	program, err := family.Program.Find()
	require.NoError(t, err)
	program, err = filepath.EvalSymlinks(program)
	require.NoError(t, err)
	// The server's user could not enter the test's own folder.
	dir, err := os.MkdirTemp("/tmp", "locksim-test-")
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, os.RemoveAll(dir)) })
	require.NoError(t, os.Chmod(dir, 0o755))
	require.NoError(t, os.Symlink(filepath.Join(filepath.Dir(program), "initdb"), filepath.Join(dir, "initdb")))
	wrapper := fmt.Appendf(nil, "#!/bin/sh\nreal=%q\n%s\n", program, script)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "postgres"), wrapper, 0o755))
	t.Setenv(family.Program.Env, dir)
	t.Setenv("XDG_CACHE_HOME", filepath.Join(dir, "cache"))
}

func TestAServerOnRealTimeIsRefused(t *testing.T) {
	wrap(t, `unset LD_PRELOAD; exec "$real" "$@"`)
	_, err := installed.Prepare(t.Context(), driver.Spec{})
	var missing *driver.MissingError
	require.ErrorAs(t, err, &missing)
	assert.Contains(t, missing.Cause, "does not follow simulated time")
	assert.True(t, missing.Named && missing.Refused)
}

func TestAnOldReleaseIsRefused(t *testing.T) {
	wrap(t, `echo "postgres (PostgreSQL) 9.6.24"`)
	_, err := installed.Find(false)
	var missing *driver.MissingError
	require.ErrorAs(t, err, &missing)
	assert.Contains(t, missing.Cause, "is release 9.6.24, and locksim needs 14 or later")
	assert.True(t, missing.Named && missing.Refused)
}

func TestWithNoLibraryTheWallClockRefusesOnlyKeepAlives(t *testing.T) {
	wrap(t, `unset LD_PRELOAD; exec "$real" "$@"`)
	run := func(statement string) error {
		return sqltest.Try(t, Server(), func(n *sim.Node) { _, _ = DB(n).Exec(statement) }, sim.WallClock())
	}
	require.NoError(t, run(`SELECT 1`))
	assert.ErrorContains(t, run(`SET tcp_keepalives_idle = 5`), "the client uses tcp_keepalives_idle, which takes effect only")
}
