package sqlite_test

import (
	"database/sql"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/internal/testkit/sqltest"
	"github.com/locksim/locksim/internal/trace"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/servers/sqlite"
)

func script(setup ...string) sqltest.Script {
	return sqltest.Script{Server: sqlite.Server(), DB: sqlite.DB, Setup: setup}
}

var oneRow = script(`CREATE TABLE Locks (id int PRIMARY KEY, owner text)`, `INSERT INTO locks VALUES (1, 'a')`)

func TestWhatTheDriverSendsIsDecoded(t *testing.T) {
	tr := oneRow.Trace(t, func(n *sim.Node) {
		db := sqlite.DB(n)
		require.NoError(t, db.Ping())
		sqltest.Exec(t, db, `UPDATE locks SET owner = :owner`, sql.Named("owner", "b"))
		sqltest.Exec(t, db, `CREATE INDEX owners ON locks (owner)`)
		require.NoError(t, db.QueryRow(`SELECT ?, ?, ? WHERE ?`, 1.5, []byte{0, 255}, nil, driver.Epoch).Scan(new(any), new(any), new(any)))
		sqltest.Fails(t, db, `INSERT INTO locks VALUES (1, '')`, "UNIQUE")
		require.ErrorIs(t, db.QueryRow(`SELECT 1 FROM locks WHERE id = 2`).Scan(new(any)), sql.ErrNoRows)
	})
	assert.Equal(t, []string{
		"heartbeat PING: ping", "  answer: OK",
		"command UPDATE: UPDATE locks SET owner = :owner [:owner = 'b']", "  answer: 1 row affected",
		"command CREATE: CREATE INDEX owners ON locks (owner)", "  answer: OK",
		"query SELECT: SELECT ?, ?, ? WHERE ? [?1 = 1.5, ?2 = x'00ff', ?3 = NULL, ?4 = '2036-01-01 00:00:00Z']", "  answer: 1 row: (1.5, x'00ff', NULL)",
		"command INSERT: INSERT INTO locks VALUES (1, '')", "  failure: ERROR: constraint failed: UNIQUE constraint failed: Locks.id (1555)",
		"query SELECT: SELECT 1 FROM locks WHERE id = 2", "  answer: no rows",
	}, sqltest.Messages(t, tr))
}

func TestARequestMayBeSplitOrUnreadable(t *testing.T) {
	d := sqltest.NewDecoder(sqlite.Server())
	lines := sqltest.Decode(d, 3, []byte(`{"sql":"BEGIN"}`+"\n{]\n"+`{"sql":"END"}`+"\n"))
	assert.Equal(t, []string{"handshake: BEGIN", `unreadable: (3 unreadable bytes) "{]\n"`, "commit: END"}, sqltest.Texts(lines))
	assert.Equal(t, trace.Unreadable, d.Replies([]byte(`{"rows":[[{"type":"none"}]]}`))[0].Kind)
}

func FuzzDecoder(f *testing.F) {
	f.Add(uint8(255), false, []byte(`{"sql":"DELETE FROM [t] WHERE a = ?1","args":[{"type":"int","data":"MQ=="}]}`+"\n"), []byte(`{"affected":1}`),
		[]byte(`{"sql":"SELECT :a","rows":true}`+"\n"), []byte(`{"rows":[[{"type":"time","data":"AQ=="}]]}`))
	sqltest.FuzzDecoder(f, sqlite.Server(), nil)
}

func TestARowIsNamedByItsBestKey(t *testing.T) {
	tr := script(
		`CREATE TABLE pair (name text UNIQUE, a int, b int, PRIMARY KEY (a, b)) WITHOUT ROWID`, `INSERT INTO pair VALUES ('x y', 1, 2)`,
		`CREATE TABLE "Odd ""one" (at datetime, data blob, name text UNIQUE, note text UNIQUE)`,
		`INSERT INTO "Odd ""one" VALUES ('2036-01-01 00:00:00', x'00ff', 'jobs', NULL)`,
		`CREATE TABLE bare (n int)`, `INSERT INTO bare VALUES (7), (7)`, `CREATE VIEW seen AS SELECT 1`,
	).Pair(t, func(a, _ *sql.Conn) { sqltest.Exec(t, a, `SELECT 1`) })
	assert.Equal(t, []string{
		`created row bare(n=7) by setup`,
		`created row bare(n=7) #2 by setup`,
		`created row odd "one(name=jobs) {at="2036-01-01 00:00:00", data=x'00ff', note=NULL} by setup`,
		`created row pair(a=1, b=2) {name="x y"} by setup`,
	}, sqltest.Changes(t, tr))
}

func TestATransactionLocksTheWholeDatabase(t *testing.T) {
	tr := oneRow.Pair(t, func(a, b *sql.Conn) {
		sqltest.Exec(t, a, `BEGIN`)
		sqltest.Value[int](t, a, `SELECT id FROM locks`)
		sqltest.Fails(t, b, `DELETE FROM locks`, "SQLITE_BUSY")
		sqltest.Exec(t, a, `UPDATE LOCKS SET owner = 'b'`)
		time.Sleep(time.Second)
		sqltest.Exec(t, a, `COMMIT`)
		sqltest.Exec(t, b, `BEGIN IMMEDIATE`)
	})
	assert.Equal(t, []string{
		"created row locks(id=1) {owner=a} by setup",
		"created row lock open transaction {reading} of A1 (transaction) by SELECT id FROM locks",
		"updated row lock open transaction {writing} of A1 (transaction) by UPDATE LOCKS SET owner = 'b'",
		"removed row lock open transaction {writing} of A1 (transaction) by COMMIT",
		"updated row locks(id=1) {owner=b} by UPDATE LOCKS SET owner = 'b'",
		"created row lock open transaction {writing} of A2 (transaction) by BEGIN IMMEDIATE",
	}, sqltest.Changes(t, tr))
	assert.Greater(t, tr.Changes[4].At, time.Second)
}
