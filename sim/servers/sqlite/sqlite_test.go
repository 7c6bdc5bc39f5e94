package sqlite_test

import (
	"context"
	"database/sql"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	stock "modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/internal/testkit/sqltest"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/servers/sqlite"
)

func TestNowIsTheServersClock(t *testing.T) {
	sqltest.During(t, sqlite.Server(), func(n *sim.Node) {
		db := sqlite.DB(n)
		assert.Equal(t, "2036-01-01 00:00:00", sqltest.Value[string](t, db, `SELECT CURRENT_TIMESTAMP`))
		time.Sleep(41500 * time.Millisecond)
		assert.Equal(t, "00:00:41", sqltest.Value[string](t, db, `SELECT time('now')`))
		assert.InDelta(t, 41.5, sqltest.Value[float64](t, db, `SELECT unixepoch('subsec') - ?`, driver.Epoch.Unix()), 0.1)
	})
}

func TestValuesCrossTheWire(t *testing.T) {
	sqltest.During(t, sqlite.Server(), func(n *sim.Node) {
		db := sqlite.DB(n)
		for _, v := range []any{nil, int64(math.MinInt64), math.Inf(1), 0.1, "", "a\n\"\xff", []byte{0, '\n'}} {
			assert.Equal(t, v, sqltest.Value[any](t, db, `SELECT :v`, sql.Named("v", v)))
		}
		assert.Equal(t, "blob", sqltest.Value[string](t, db, `SELECT typeof(?)`, []byte{}))
		assert.True(t, sqltest.Value[bool](t, db, `SELECT ?`, true))
		sqltest.Exec(t, db, `CREATE TABLE times (at DATETIME); INSERT INTO times VALUES (?)`, driver.Epoch)
		assert.True(t, driver.Epoch.Equal(sqltest.Value[time.Time](t, db, `SELECT at FROM times`)))
	})
}

func TestErrorsAreTheStockDrivers(t *testing.T) {
	sqltest.During(t, sqlite.Server(), func(n *sim.Node) {
		_, err := sqlite.DB(n).Exec(`CREATE TABLE t (v UNIQUE); INSERT INTO t VALUES (1), (1)`)
		var coded *stock.Error
		require.ErrorAs(t, err, &coded)
		assert.Equal(t, sqlite3.SQLITE_CONSTRAINT_UNIQUE, coded.Code())
		assert.ErrorContains(t, coded, "UNIQUE constraint failed: t.v")
	})
}

func TestTransactions(t *testing.T) {
	sqltest.During(t, sqlite.Server(), func(n *sim.Node) {
		db := sqlite.DB(n)
		sqltest.Exec(t, db, `CREATE TABLE t (v)`)
		insert := func(ctx context.Context, v int) *sql.Tx {
			tx, err := db.BeginTx(ctx, nil)
			require.NoError(t, err)
			statement, err := tx.Prepare(`INSERT INTO t VALUES (?)`)
			require.NoError(t, err)
			_, err = statement.Exec(v)
			require.NoError(t, err)
			return tx
		}
		tx := insert(n.Context(), 1)
		_, err := db.Exec(`INSERT INTO t VALUES (10)`)
		require.ErrorContains(t, err, "SQLITE_BUSY")
		require.NoError(t, tx.Commit())
		require.NoError(t, insert(n.Context(), 100).Rollback())

		ctx, cancel := context.WithCancel(n.Context())
		insert(ctx, 1000)
		cancel()
		time.Sleep(time.Second)
		assert.Equal(t, 1, sqltest.Value[int](t, db, `SELECT sum(v) FROM t`))
	})
}

func TestAStatementOutlivesItsContext(t *testing.T) {
	sqltest.During(t, sqlite.Server(), func(n *sim.Node) {
		db := sqlite.DB(n)
		sqltest.Exec(t, db, `CREATE TABLE t (v)`)
		ctx, cancel := context.WithTimeout(n.Context(), time.Microsecond)
		defer cancel()
		_, err := db.ExecContext(ctx, `INSERT INTO t VALUES (1)`)
		require.ErrorIs(t, err, context.DeadlineExceeded)
		time.Sleep(time.Second)
		assert.Equal(t, 1, sqltest.Value[int](t, db, `SELECT count(*) FROM t`))
	})
}

func TestADSNLastsForOneCase(t *testing.T) {
	var old string
	for range 2 {
		sqltest.During(t, sqlite.Server(), func(n *sim.Node) {
			if old != "" {
				require.ErrorContains(t, sqltest.Open(t, n, sqlite.DriverName, old).Ping(), "take a new DSN")
			}
			old = sqlite.DSN(n)
			sqltest.Exec(t, sqltest.Open(t, n, sqlite.DriverName, old), `CREATE TABLE t (v)`)
		})
	}
}

func TestABusyTimeoutIsRefused(t *testing.T) {
	err := sqltest.Try(t, sqlite.Server(), func(n *sim.Node) {
		sqltest.Exec(t, sqlite.DB(n), `BEGIN IMMEDIATE`)
		_, _ = sqlite.DB(n).Exec(`PRAGMA busy_timeout = 60000; BEGIN IMMEDIATE`)
	})
	assert.ErrorContains(t, err, "leave busy_timeout at 0")
}
