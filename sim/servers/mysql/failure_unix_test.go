//go:build unix

package mysql_test

import (
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/internal/sqlnode/sqltest"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/servers/mysql"
)

func TestAServerThatDiesGivesNoVerdict(t *testing.T) {
	err := sqltest.Try(t, mysql.Server(), func(n *sim.Node) {
		db := mysql.DB(n)
		text, err := os.ReadFile(sqltest.Value[string](t, db, `SELECT @@pid_file`))
		require.NoError(t, err)
		pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
		require.NoError(t, err)
		require.NoError(t, syscall.Kill(pid, syscall.SIGKILL))
		_, _ = db.Exec(`SELECT 1`)
	})
	require.ErrorContains(t, err, "mariadbd died")
	require.ErrorContains(t, err, "ready for connections", "the end of its log")
	sqltest.During(t, mysql.Server(), func(n *sim.Node) { sqltest.Exec(t, mysql.DB(n), `SELECT 1`) })
}
