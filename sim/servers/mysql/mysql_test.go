package mysql_test

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/internal/testkit/sqltest"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/servers/mysql"
)

func needMariaDB(t *testing.T) {
	if !sqltest.IsMariaDB(t) {
		t.Skip("it needs MariaDB's own SQL")
	}
}

func TestTimeIsSimulated(t *testing.T) {
	sqltest.OnBothMySQLs(t, func(t *testing.T) {
		sqltest.During(t, mysql.Server(), func(n *sim.Node) {
			db := sqltest.Open(t, n, mysql.DriverName, mysql.DSN(n)+"?parseTime=true")
			assert.Equal(t, driver.Epoch, sqltest.Value[time.Time](t, db, `SELECT NOW()`))
			sqltest.Takes(t, 41*time.Second, func() { sqltest.Exec(t, db, `DO SLEEP(41)`) })
			assert.Equal(t, driver.Epoch.Add(41*time.Second), sqltest.Value[time.Time](t, db, `SELECT SYSDATE()`))
		})
	})
}

func TestGetLockWaitsOnSimulatedTime(t *testing.T) {
	sqltest.OnBothMySQLs(t, func(t *testing.T) {
		quarter := sqltest.ByProduct(t, time.Second/4, 0) // MySQL counts whole seconds
		sqltest.During(t, mysql.Server(), func(n *sim.Node) {
			db := mysql.DB(n)
			a, b := sqltest.Conn(t, n, db), sqltest.Conn(t, n, db)
			get := func(r sqltest.Runner, seconds float64, want bool) func() {
				return func() { assert.Equal(t, want, sqltest.Value[bool](t, r, `SELECT GET_LOCK('l', ?)`, seconds)) }
			}
			sqltest.Takes(t, 0, get(a, 10, true))
			sqltest.Takes(t, 10*time.Second, get(b, 10, false))
			sqltest.Takes(t, quarter, get(b, 0.25, false))

			sqltest.Later(t, 3500*time.Millisecond, a, `DO RELEASE_LOCK('l')`)
			sqltest.Takes(t, 3500*time.Millisecond, get(b, 10, true))

			sqltest.Exec(t, b, `SET wait_timeout = 7`)
			sqltest.Takes(t, 7*time.Second, get(a, 10, true))

			sqltest.Later(t, 2*time.Second, db, fmt.Sprint(`KILL `, sqltest.Value[int](t, a, `SELECT CONNECTION_ID()`)))
			sqltest.Takes(t, 2*time.Second, get(db, 10, true))
			time.Sleep(time.Second)
		})
	})
}

func TestRowLocksWaitOnSimulatedTime(t *testing.T) {
	sqltest.OnBothMySQLs(t, func(t *testing.T) {
		const lock = `SELECT * FROM t FOR UPDATE`
		isMariaDB := sqltest.IsMariaDB(t)
		sqltest.During(t, mysql.Server(), func(n *sim.Node) {
			db := mysql.DB(n)
			a, b := sqltest.Conn(t, n, db), sqltest.Conn(t, n, db)
			for _, statement := range []string{`CREATE TABLE t (id int PRIMARY KEY) SELECT 1 AS id`, `BEGIN`, lock} {
				sqltest.Exec(t, a, statement)
			}
			sqltest.Exec(t, b, `SET innodb_lock_wait_timeout = 20`)
			sqltest.Takes(t, 20*time.Second, func() { sqltest.Fails(t, b, lock, "Lock wait timeout") })
			limited := `SELECT /*+ MAX_EXECUTION_TIME(2500) */ * FROM t FOR UPDATE`
			if isMariaDB {
				sqltest.Takes(t, 3*time.Second, func() { sqltest.Fails(t, b, lock+` WAIT 3`, "Lock wait timeout") })
				limited = `SET STATEMENT max_statement_time = 2.5 FOR ` + lock
			}
			sqltest.Takes(t, 2500*time.Millisecond, func() { sqltest.Fails(t, b, limited, "Query execution was interrupted") })
			sqltest.Later(t, 5*time.Second, a, `COMMIT`)
			sqltest.Takes(t, 5*time.Second, func() { sqltest.Exec(t, b, lock) })
			time.Sleep(time.Second)
		})
	})
}

func TestADeadlockIsFoundAtOnce(t *testing.T) {
	sqltest.OnBothMySQLs(t, func(t *testing.T) {
		sqltest.During(t, mysql.Server(), func(n *sim.Node) {
			db := mysql.DB(n)
			sqltest.Exec(t, db, `CREATE TABLE t (id int PRIMARY KEY) SELECT 1 AS id UNION SELECT 2`)
			a, b := sqltest.Conn(t, n, db), sqltest.Conn(t, n, db)
			for i, conn := range []sqltest.Runner{a, b} {
				sqltest.Exec(t, conn, `BEGIN`)
				sqltest.Exec(t, conn, `DELETE FROM t WHERE id = ?`, i+1)
			}
			sqltest.Blocked(t, a, `DELETE FROM t WHERE id = 2`, func() { sqltest.Fails(t, b, `DELETE FROM t WHERE id = 1`, "Deadlock found") })
		})
	})
}

// Purge spins on a table that it has work in, for as long as a TRUNCATE waits for that table.
func TestTimePassesWhilePurgeSpins(t *testing.T) {
	sqltest.OnBothMySQLs(t, func(t *testing.T) {
		const wait = 55 * time.Second // purge's timer is due just after the latest time that the server has seen
		sqltest.During(t, mysql.Server(), func(n *sim.Node) {
			db := mysql.DB(n)
			holder := sqltest.Conn(t, n, db)
			for _, statement := range []string{`CREATE TABLE t (id int)`, `INSERT INTO t VALUES (1)`, `BEGIN`, `SELECT * FROM t`} {
				sqltest.Exec(t, holder, statement)
			}
			sqltest.Later(t, wait, holder, `COMMIT`)
			sqltest.Takes(t, wait, func() { sqltest.Exec(t, db, `TRUNCATE t`) })
			time.Sleep(time.Second)
		})
	})
}

func TestMessagesLargerThanASocketsBuffer(t *testing.T) {
	sqltest.OnBothMySQLs(t, func(t *testing.T) {
		sqltest.During(t, mysql.Server(), func(n *sim.Node) {
			text := strings.Repeat("locksim", 300_000)
			assert.Equal(t, sha256.Sum256([]byte(text)), sha256.Sum256([]byte(sqltest.Value[string](t, mysql.DB(n), `SELECT ?`, text))))
		})
	})
}

func TestEachCaseStartsAfresh(t *testing.T) {
	sqltest.OnBothMySQLs(t, func(t *testing.T) {
		for range 2 {
			sqltest.During(t, mysql.Server(), func(n *sim.Node) {
				db := mysql.DB(n)
				assert.True(t, sqltest.Value[bool](t, db, `SELECT GET_LOCK('l', 0)`))
				sqltest.Exec(t, db, `CREATE TABLE t (id int AUTO_INCREMENT PRIMARY KEY)`)
				sqltest.Exec(t, db, `CREATE PROCEDURE p() DO 1`)
				sqltest.Exec(t, db, `INSERT INTO t VALUES ()`)
				assert.Equal(t, 1, sqltest.Value[int](t, db, `SELECT id FROM t`))
				sqltest.Fails(t, db, `SET GLOBAL wait_timeout = 1`, "Access denied")
				// This is still running when the case ends.
				go func() { _, _ = db.Exec(`DO SLEEP(3600)`) }()
				time.Sleep(time.Second)
			})
		}
	})
}

func TestAPlainDSNWorksOnTheWallClock(t *testing.T) {
	sqltest.OnBothMySQLs(t, func(t *testing.T) {
		for range 2 {
			sqltest.During(t, mysql.Server(), func(n *sim.Node) {
				db := sqltest.Open(t, n, mysql.DriverName, "locksim@tcp("+n.Addr(0)+")/locksim?parseTime=true")
				assert.WithinDuration(t, time.Now(), sqltest.Value[time.Time](t, db, `SELECT NOW()`), time.Minute)
				// This still has its table locked when the case ends.
				sqltest.Exec(t, db, `CREATE TABLE t SELECT 1 AS v`)
				go func() { _, _ = db.Exec(`SELECT SLEEP(3600) FROM t`) }()
				time.Sleep(100 * time.Millisecond)
			}, sim.WallClock())
		}
	})
}

func TestTooManyConnectionsAreRefused(t *testing.T) {
	err := sqltest.Try(t, mysql.Server(), func(n *sim.Node) {
		for range 257 {
			conn, err := n.Dial(n.Context(), "tcp", n.Addr(0))
			if err == nil {
				n.Cleanup(conn.Close)
			}
		}
		time.Sleep(time.Second)
	})
	assert.ErrorContains(t, err, "more than 256 connections")
}

// Nothing else happens here, so if the server is once taken for quiet while a
// timeout is waking it, its next timeout is never seen and the query has no end.
func TestNoTimeoutIsLost(t *testing.T) {
	needMariaDB(t)
	sqltest.During(t, mysql.Server(), func(n *sim.Node) {
		db := mysql.DB(n)
		a, b := sqltest.Conn(t, n, db), sqltest.Conn(t, n, db)
		sqltest.Exec(t, a, `DO GET_LOCK('l', 0)`)
		sqltest.Takes(t, 20*time.Second, func() {
			assert.Zero(t, sqltest.Value[int](t, b, `SELECT SUM(GET_LOCK('l', 0.001)) FROM seq_1_to_20000`))
		})
	})
}
