//go:build unix

package mysql_test

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/internal/testkit/sqltest"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/servers/mysql"
)

func serverPID(t *testing.T, db sqltest.Runner) int {
	text, err := os.ReadFile(sqltest.Value[string](t, db, `SELECT @@pid_file`))
	require.NoError(t, err)
	pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
	require.NoError(t, err)
	return pid
}

func TestAServerThatDiesGivesNoVerdict(t *testing.T) {
	err := sqltest.Try(t, mysql.Server(), func(n *sim.Node) {
		db := mysql.DB(n)
		require.NoError(t, syscall.Kill(serverPID(t, db), syscall.SIGKILL))
		_, _ = db.Exec(`SELECT 1`)
	})
	require.ErrorContains(t, err, "mariadbd died")
	require.ErrorContains(t, err, "ready for connections", "the end of its log")
	sqltest.During(t, mysql.Server(), func(n *sim.Node) { sqltest.Exec(t, mysql.DB(n), `SELECT 1`) })
}

func TestOraclesServerIsRefused(t *testing.T) {
	program := filepath.Join(t.TempDir(), "mysqld")
	script := "#!/bin/sh\necho 'mysqld  Ver 9.6.0 for Linux on x86_64'\n"
	require.NoError(t, os.WriteFile(program, []byte(script), 0o755))
	t.Setenv("LOCKSIM_MYSQL", program)
	_, err := driver.Handle(mysql.Server()).Driver().Find(true)
	var missing *driver.MissingError
	require.ErrorAs(t, err, &missing)
	assert.Contains(t, missing.Cause, "is not MariaDB")
	assert.True(t, missing.Named && missing.Refused)
}

func TestAServerThatDiesBetweenCasesIsReported(t *testing.T) {
	for _, clock := range [][]sim.Option{nil, {sim.WallClock()}} {
		var pid int
		sqltest.During(t, mysql.Server(), func(n *sim.Node) { pid = serverPID(t, mysql.DB(n)) }, clock...)
		require.NoError(t, syscall.Kill(pid, syscall.SIGKILL))
		err := sqltest.Try(t, mysql.Server(), func(*sim.Node) {}, clock...)
		require.ErrorAs(t, err, new(*driver.DiedError))
		require.ErrorContains(t, err, "ready for connections", "the end of its log")
		sqltest.During(t, mysql.Server(), func(n *sim.Node) { sqltest.Exec(t, mysql.DB(n), `SELECT 1`) }, clock...)
	}
}
