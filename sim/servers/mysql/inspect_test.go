package mysql_test

import (
	"database/sql"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/locksim/locksim/internal/testkit/sqltest"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/servers/mysql"
)

func script(setup ...string) sqltest.Script {
	return sqltest.Script{Server: mysql.Server(), DB: mysql.DB, Setup: setup}
}

var oneRow = script(`CREATE TABLE locks (id int PRIMARY KEY, owner text)`, `INSERT INTO locks VALUES (1, 'a')`)

const firstRow = "created row locks(id=1) {owner=a} by setup"

func TestARowIsNamedByItsBestKey(t *testing.T) {
	sqltest.OnBothMySQLs(t, func(t *testing.T) {
		tr := script(
			`CREATE TABLE pair (name varchar(9) UNIQUE, a int, b int, PRIMARY KEY (a, b))`, `INSERT INTO pair VALUES ('x y', 1, 2)`,
			"CREATE TABLE `Odd ``one` (at datetime, data blob, name varchar(9) UNIQUE, note text)",
			"INSERT INTO `Odd ``one` VALUES ('2036-01-01', x'00ff', 'jobs', NULL)",
			`CREATE TABLE bare (n int)`, `INSERT INTO bare VALUES (7), (7)`,
			`CREATE VIEW trap AS SELECT GET_LOCK('trap', 0)`, sqltest.ByProduct(t, `CREATE SEQUENCE counter`, `DO 0`),
		).Pair(t, func(_, _ *sql.Conn) {})
		assert.Equal(t, []string{
			"created row Odd `one(name=jobs) {at=\"2036-01-01 00:00:00\", data=x'00ff', note=NULL} by setup",
			`created row bare(n=7) by setup`,
			`created row bare(n=7) #2 by setup`,
			`created row pair(a=1, b=2) {name="x y"} by setup`,
		}, sqltest.Changes(t, tr))
	})
}

func TestNamedLocksBelongToTheirConnections(t *testing.T) {
	needMariaDB(t)
	tr := script().Pair(t, func(a, b *sql.Conn) {
		sqltest.Exec(t, a, `SELECT GET_LOCK(?, 0), GET_LOCK('Other', 0)`, "jobs")
		assert.Zero(t, sqltest.Value[int](t, b, `SELECT RELEASE_LOCK('jobs')`))
		sqltest.Blocked(t, b, `DO GET_LOCK('jobs', 9)`, func() { sqltest.Exec(t, a, `DO RELEASE_ALL_LOCKS()`) })
	})
	assert.Equal(t, []string{
		"created named lock 'Other' of A1 by SELECT GET_LOCK(?, 0), GET_LOCK('Other', 0) [?1 = 'jobs']",
		"created named lock 'jobs' of A1 by SELECT GET_LOCK(?, 0), GET_LOCK('Other', 0) [?1 = 'jobs']",
		"created named lock 'jobs' of A2 (waiting) by DO GET_LOCK('jobs', 9)",
		"removed named lock 'Other' of A1 by DO RELEASE_ALL_LOCKS()",
		"removed named lock 'jobs' of A1 by DO RELEASE_ALL_LOCKS()",
		"updated named lock 'jobs' of A2 by DO GET_LOCK('jobs', 9)",
	}, sqltest.Changes(t, tr))
}

func TestALockedTableKeepsItsRowsAndStopsNoReading(t *testing.T) {
	sqltest.OnBothMySQLs(t, func(t *testing.T) {
		tr := oneRow.Pair(t, func(a, b *sql.Conn) {
			sqltest.Exec(t, a, `LOCK TABLES locks WRITE`)
			sqltest.Exec(t, a, `DELETE FROM locks`)
			sqltest.Blocked(t, b, `SELECT * FROM locks`, func() { sqltest.Exec(t, a, `UNLOCK TABLES`) })
		})
		assert.Equal(t, []string{
			firstRow,
			"created row lock locks {SHARED_NO_READ_WRITE on the table} of A1 by LOCK TABLES locks WRITE",
			"created row lock locks of A2 (transaction) (waiting) by SELECT * FROM locks",
			"removed row lock locks {SHARED_NO_READ_WRITE on the table} of A1 by UNLOCK TABLES",
			"removed row lock locks of A2 (transaction) (waiting) by SELECT * FROM locks",
			"removed row locks(id=1) {owner=a} by UNLOCK TABLES",
		}, sqltest.Changes(t, tr))
	})
}

func TestTheInspectorDoesNotQueueBehindAWaiter(t *testing.T) {
	sqltest.OnBothMySQLs(t, func(t *testing.T) {
		for engine, hold := range map[string][]string{"InnoDB": {`BEGIN`, `SELECT * FROM locks`}, "MyISAM": {`LOCK TABLES locks READ`}} {
			t.Run(engine, func(t *testing.T) {
				wait := map[string]string{"InnoDB": `TRUNCATE locks`, "MyISAM": `DELETE FROM locks`}[engine]
				tr := script(append(oneRow.Setup, `ALTER TABLE locks ENGINE `+engine)...).Pair(t, func(a, b *sql.Conn) {
					for _, statement := range hold {
						sqltest.Exec(t, a, statement)
					}
					sqltest.Blocked(t, b, wait, func() { sqltest.Exec(t, a, `BEGIN`) }) // which ends either kind of lock
				})
				assert.Contains(t, sqltest.Changes(t, tr), "created row lock locks of A2 (transaction) (waiting) by "+wait)
				assert.Contains(t, sqltest.Changes(t, tr), "removed row locks(id=1) {owner=a} by "+wait)
			})
		}
	})
}

func TestAMyISAMTableThatIsInUseStopsNoReading(t *testing.T) {
	sqltest.OnBothMySQLs(t, func(t *testing.T) {
		s := script(append(oneRow.Setup, `ALTER TABLE locks ENGINE MyISAM`)...)
		tr := s.Trace(t, func(n *sim.Node) {
			sqltest.Takes(t, time.Second, func() { sqltest.Exec(t, mysql.DB(n), `UPDATE locks SET owner = SLEEP(1)`) })
		})
		assert.Contains(t, sqltest.Changes(t, tr), "updated row locks(id=1) {owner=0} by UPDATE locks SET owner = SLEEP(1)")
	})
}

func TestATimeoutEndsATransactionsSession(t *testing.T) {
	sqltest.OnBothMySQLs(t, func(t *testing.T) {
		timeout := sqltest.ByProduct(t, "idle_transaction_timeout", "wait_timeout")
		tr := oneRow.Pair(t, func(a, _ *sql.Conn) {
			sqltest.Exec(t, a, `SET `+timeout+` = 1`)
			sqltest.Exec(t, a, `BEGIN`)
			sqltest.Exec(t, a, `DELETE FROM locks`)
			time.Sleep(2 * time.Second)
		})
		assert.Equal(t, []string{
			firstRow,
			"created row lock locks of A1 (transaction) by DELETE FROM locks",
			"removed row lock locks of A1 (transaction) by session end",
		}, sqltest.Changes(t, tr))
	})
}
