package postgres_test

import (
	"database/sql"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/locksim/locksim/internal/testkit/sqltest"
	"github.com/locksim/locksim/sim/servers/postgres"
)

func script(setup ...string) sqltest.Script {
	return sqltest.Script{Server: postgres.Server(), DB: postgres.DB, Setup: setup}
}

var oneRow = script(`CREATE TABLE locks (id int PRIMARY KEY, owner text)`, `INSERT INTO locks VALUES (1, 'a')`)

const firstRow = "created row locks(id=1) {owner=a} by setup"

func TestARowIsNamedByItsBestKey(t *testing.T) {
	tr := script(
		`CREATE TABLE pair (name text UNIQUE, a int, b int, PRIMARY KEY (a, b))`, `INSERT INTO pair VALUES ('x y', 1, 2)`,
		`CREATE TABLE "Odd ""one" (at timestamptz, data bytea, name text UNIQUE, note text)`,
		`INSERT INTO "Odd ""one" VALUES ('2036-01-01 01:00+01', '\x00ff', 'jobs', NULL)`,
		`CREATE TABLE bare (n int)`, `INSERT INTO bare VALUES (7), (7)`,
		`CREATE SCHEMA other`, `CREATE TABLE other.bare (n int)`, `INSERT INTO other.bare VALUES (7)`,
		`CREATE VIEW trap AS SELECT pg_advisory_lock(1)::text`, `CREATE TABLE empty ()`,
	).Pair(t, func(_, _ *sql.Conn) {})
	assert.Equal(t, []string{
		`created row Odd "one(name=jobs) {at="2036-01-01 00:00:00+00", data=x'00ff', note=NULL} by setup`,
		`created row bare(n=7) in other by setup`,
		`created row bare(n=7) in public by setup`,
		`created row bare(n=7) in public #2 by setup`,
		`created row pair(a=1, b=2) {name="x y"} by setup`,
	}, sqltest.Changes(t, tr))
}

func TestAdvisoryLocksBelongToTheirConnections(t *testing.T) {
	tr := script().Pair(t, func(a, b *sql.Conn) {
		sqltest.Exec(t, a, `SELECT pg_advisory_lock($1)`, -4711)
		assert.False(t, sqltest.Value[bool](t, b, `SELECT pg_advisory_unlock(-4711)`))
		sqltest.Blocked(t, b, `SELECT pg_advisory_lock_shared(-4711)`, func() { sqltest.Exec(t, a, `SELECT pg_advisory_unlock_all()`) })
		sqltest.Exec(t, a, `BEGIN`)
		sqltest.Exec(t, a, `SELECT pg_advisory_xact_lock(1, -2)`)
		sqltest.Exec(t, a, `SELECT pg_try_advisory_lock(3::bigint)`)
		sqltest.Exec(t, a, `COMMIT`)
	})
	assert.Equal(t, []string{
		"created advisory lock key=-4711 of A1 by SELECT pg_advisory_lock($1) [$1 = -4711]",
		"created advisory lock key=-4711 {shared} of A2 (waiting) by SELECT pg_advisory_lock_shared(-4711)",
		"removed advisory lock key=-4711 of A1 by SELECT pg_advisory_unlock_all()",
		"updated advisory lock key=-4711 {shared} of A2 by SELECT pg_advisory_lock_shared(-4711)",
		"created advisory lock key=1,-2 of A1 (transaction) by SELECT pg_advisory_xact_lock(1, -2)",
		"created advisory lock key=3 of A1 by SELECT pg_try_advisory_lock(3::bigint)",
		"removed advisory lock key=1,-2 of A1 (transaction) by COMMIT",
	}, sqltest.Changes(t, tr))
}

func TestALockedTableKeepsItsRowsAndStopsNoReading(t *testing.T) {
	tr := oneRow.Pair(t, func(a, b *sql.Conn) {
		sqltest.Exec(t, a, `BEGIN`)
		sqltest.Exec(t, a, `LOCK locks`)
		sqltest.Exec(t, a, `DELETE FROM locks`)
		sqltest.Exec(t, b, `CREATE TABLE log AS SELECT 1 AS n`)
		sqltest.Blocked(t, b, `TABLE locks`, func() { sqltest.Exec(t, a, `COMMIT`) })
	})
	assert.Equal(t, []string{
		firstRow,
		"created row lock locks {AccessExclusive on the table} of A1 (transaction) by LOCK locks",
		"created row log(n=1) by CREATE TABLE log AS SELECT 1 AS n",
		"created row lock locks of A2 (transaction) (waiting) by TABLE locks",
		"removed row lock locks {AccessExclusive on the table} of A1 (transaction) by COMMIT",
		"removed row lock locks of A2 (transaction) (waiting) by TABLE locks",
		"removed row locks(id=1) {owner=a} by DELETE FROM locks",
	}, sqltest.Changes(t, tr))
}

func TestTheInspectorDoesNotQueueBehindAWaiter(t *testing.T) {
	tr := oneRow.Pair(t, func(a, b *sql.Conn) {
		sqltest.Exec(t, a, `BEGIN; SELECT * FROM locks`)
		sqltest.Blocked(t, b, `TRUNCATE locks`, func() { sqltest.Exec(t, a, `ROLLBACK`) })
	})
	assert.Contains(t, sqltest.Changes(t, tr), "created row lock locks of A2 (transaction) (waiting) by TRUNCATE locks")
	assert.Contains(t, sqltest.Changes(t, tr), "removed row lock locks {AccessShare on the table} of A1 (transaction) by ROLLBACK")
	assert.Contains(t, sqltest.Changes(t, tr), "removed row locks(id=1) {owner=a} by TRUNCATE locks")
}

func TestAnUpdateOfNoRowLocksNothing(t *testing.T) {
	tr := oneRow.Pair(t, func(a, _ *sql.Conn) {
		sqltest.Exec(t, a, `BEGIN`)
		sqltest.Exec(t, a, `UPDATE locks SET owner = 'b' WHERE id = 2`)
	})
	assert.Equal(t, []string{firstRow}, sqltest.Changes(t, tr))
}

func TestANewTableIsLockedAndASequenceIsNot(t *testing.T) {
	tr := script(`CREATE SEQUENCE counter`).Pair(t, func(a, _ *sql.Conn) {
		sqltest.Exec(t, a, `BEGIN`)
		sqltest.Exec(t, a, `SELECT nextval('counter')`)
		sqltest.Exec(t, a, `DO $$BEGIN CREATE TABLE locks (); END$$`)
	})
	assert.Equal(t, []string{
		"created row lock open transaction of A1 (transaction) by DO $$BEGIN CREATE TABLE locks (); END$$",
	}, sqltest.Changes(t, tr))
}

func TestATimeoutEndsATransactionsSession(t *testing.T) {
	tr := oneRow.Pair(t, func(a, _ *sql.Conn) {
		sqltest.Exec(t, a, `SET idle_in_transaction_session_timeout = 1000`)
		sqltest.Exec(t, a, `BEGIN`)
		sqltest.Exec(t, a, `DELETE FROM locks`)
		time.Sleep(2 * time.Second)
	})
	assert.Equal(t, []string{
		firstRow,
		"created row lock locks of A1 (transaction) by DELETE FROM locks",
		"removed row lock locks of A1 (transaction) by session end",
	}, sqltest.Changes(t, tr))
	assert.Contains(t, sqltest.Messages(t, tr), "  notification: FATAL 25P03: terminating connection due to idle-in-transaction timeout")
}

func TestAClientsFunctionChangesRows(t *testing.T) {
	s := script(append(oneRow.Setup, `CREATE FUNCTION free() RETURNS void LANGUAGE sql AS $$DELETE FROM locks;$$`)...)
	tr := s.Pair(t, func(a, _ *sql.Conn) { sqltest.Exec(t, a, `SELECT free()`) })
	assert.Equal(t, []string{firstRow, "removed row locks(id=1) {owner=a} by SELECT free()"}, sqltest.Changes(t, tr))
}
