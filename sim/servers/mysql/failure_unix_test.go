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
	require.ErrorContains(t, err, sqltest.ByProduct(t, "mariadbd died", "mysqld died"))
	require.ErrorContains(t, err, "ready for connections", "the end of its log")
	sqltest.During(t, mysql.Server(), func(n *sim.Node) { sqltest.Exec(t, mysql.DB(n), `SELECT 1`) })
}

func TestAProgramIsNamedByItsVersion(t *testing.T) {
	find := func(version string) (string, error) {
		folder := t.TempDir()
		require.NoError(t, os.WriteFile(filepath.Join(folder, "mysqld"), []byte("#!/bin/sh\necho 'mysqld  "+version+"'\n"), 0o755))
		t.Setenv("LOCKSIM_MYSQL", folder)
		return driver.Handle(mysql.Server()).Driver().Find(true)
	}
	for version, want := range map[string]string{
		"Ver 9.6.0 for Linux on x86_64 (conda-forge)":         "mysql 9.6.0",
		"Ver 10.11.19-MariaDB-0+deb12u1 for debian-linux-gnu": "mariadb 10.11.19",
	} {
		release, err := find(version)
		require.NoError(t, err)
		assert.Equal(t, want, release)
	}
	for version, want := range map[string]string{"Ver 8.0.36 for Linux": "needs 8.4 or later", "of no kind": "is neither MySQL nor MariaDB"} {
		_, err := find(version)
		var missing *driver.MissingError
		require.ErrorAs(t, err, &missing)
		assert.Contains(t, missing.Cause, want)
		assert.True(t, missing.Named && missing.Refused)
	}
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
