package sqlite_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/testkit/recipetest"
	"github.com/locksim/locksim/internal/testkit/sqltest"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/servers/sqlite"
)

func TestEachModeRejectsWhatSQLiteRejectsInThatState(t *testing.T) {
	for _, row := range []struct {
		mode          schedule.Mode
		code, message string
		reads         bool
	}{
		{schedule.Busy, "SQLITE_BUSY", "database is locked", false},
		{schedule.ReadOnly, "SQLITE_READONLY", "readonly database", true},
	} {
		t.Run(string(row.mode), func(t *testing.T) {
			text := recipetest.Rejection{Server: sqlite.Server(), Mode: row.mode}.Run(t, func(n *sim.Node) (during, after func()) {
				db := sqlite.DB(n)
				sqltest.Exec(t, db, `CREATE TABLE t (n INTEGER); PRAGMA busy_timeout = 5000`)
				during = func() {
					_, err := db.Exec(`INSERT INTO t VALUES (1)`)
					require.ErrorContains(t, err, row.message)
					_, err = db.Exec(`SELECT * FROM t`)
					assert.Equal(t, row.reads, err == nil)
					require.NoError(t, db.Ping())
				}
				after = func() { assert.Equal(t, 1, sqltest.Value[int](t, db, `INSERT INTO t VALUES (2) RETURNING rowid`)) }
				return during, after
			})
			assert.Equal(t, "sqlite rejected A's requests with "+row.code, text)
		})
	}
}

func TestAConnectionThatIsWritingIsNeverBusy(t *testing.T) {
	text := recipetest.Rejection{Server: sqlite.Server(), Mode: schedule.Busy}.Run(t, func(n *sim.Node) (during, after func()) {
		db := sqlite.DB(n)
		sqltest.Exec(t, db, `CREATE TABLE t (n INTEGER); BEGIN IMMEDIATE`)
		during = func() { sqltest.Exec(t, db, `INSERT INTO t VALUES (1); COMMIT`) }
		return during, func() { assert.Equal(t, 1, sqltest.Value[int](t, db, `SELECT count(*) FROM t`)) }
	})
	assert.Empty(t, text)
}
