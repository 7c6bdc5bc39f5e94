package mysql_test

import (
	"database/sql"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/testkit/recipetest"
	"github.com/locksim/locksim/internal/testkit/sqltest"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/servers/mysql"
)

func TestEachModeRejectsWhatTheServerRejectsInThatState(t *testing.T) {
	sqltest.OnBothMySQLs(t, func(t *testing.T) {
		for _, row := range []struct {
			mode          schedule.Mode
			number, state string
			reads         bool
			rowsLeft      int // of the transaction's one
		}{
			{schedule.Busy, sqltest.ByProduct(t, "1969", "1317"), "70100", false, 1},
			{schedule.Serialization, "1213", "40001", true, 0},
		} {
			t.Run(string(row.mode), func(t *testing.T) {
				text := recipetest.Rejection{Server: mysql.Server(), Mode: row.mode}.Run(t, func(n *sim.Node) (during, after func()) {
					db := mysql.DB(n)
					sqltest.Exec(t, db, `CREATE TABLE t (n INT)`)
					insert, err := db.Prepare(`INSERT INTO t VALUES (?)`)
					require.NoError(t, err)
					sqltest.Exec(t, db, `DO GET_LOCK('kept', 0)`)
					sqltest.Exec(t, db, `BEGIN`)
					sqltest.Exec(t, db, `INSERT INTO t VALUES (1)`)
					during = func() {
						_, err := insert.Exec(2)
						require.ErrorContains(t, err, "Error "+row.number+" ("+row.state+")")
						_, err = db.Exec(`INSERT INTO t VALUES (3)`)
						require.ErrorContains(t, err, "Error "+row.number)
						assert.Equal(t, row.reads, db.QueryRow(`SELECT GET_LOCK('new', 0)`).Scan(new(sql.NullInt64)) == nil)
						require.NoError(t, db.Ping())
						sqltest.Exec(t, db, `COMMIT`)
					}
					after = func() {
						assert.Equal(t, row.rowsLeft, sqltest.Value[int](t, db, `SELECT count(*) FROM t`))
						assert.Equal(t, 1, sqltest.Value[int](t, db, `SELECT RELEASE_LOCK('kept')`))
						_, err := insert.Exec(4)
						require.NoError(t, err)
						require.NoError(t, insert.Close())
					}
					return during, after
				})
				assert.Equal(t, "mysql rejected A's requests with error "+row.number, text)
			})
		}
	})
}
