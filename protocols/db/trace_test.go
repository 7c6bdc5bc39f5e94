package db

import (
	"database/sql"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/internal/engine/tracer"
	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/testkit/recipetest"
	"github.com/locksim/locksim/internal/testkit/sqltest"
	"github.com/locksim/locksim/internal/trace"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/servers/mysql"
	"github.com/locksim/locksim/sim/servers/postgres"
	"github.com/locksim/locksim/sim/servers/sqlite"
)

const (
	createLocks = `CREATE TABLE locks (name varchar(9) PRIMARY KEY, owner varchar(9))`
	insertJobs  = `INSERT INTO locks VALUES ('jobs', 'a')`
	createdJobs = "created row locks(name=jobs) {owner=a} by setup"
)

// onServers runs f as a subtest for each named server, with a table that has one row.
func onServers(t *testing.T, f func(t *testing.T, s sqltest.Script), names ...string) {
	scripts := map[string]sqltest.Script{
		"postgres": {Server: postgres.Server(), DB: postgres.DB},
		"mysql":    {Server: mysql.Server(), DB: mysql.DB},
		"sqlite":   {Server: sqlite.Server(), DB: sqlite.DB},
	}
	for _, name := range names {
		s := scripts[name]
		s.Setup = []string{createLocks, insertJobs}
		t.Run(name, func(t *testing.T) { f(t, s) })
		if name == "mysql" {
			sqltest.OnMySQL(t, func(t *testing.T) { f(t, s) })
		}
	}
}

func TestReadingTheStateGoesUnnoticed(t *testing.T) {
	unnoticed := func(t *testing.T, p sim.Protocol) { recipetest.Unnoticed(t, p, "all", 3) }
	forEach(t, rowLocks, "-fenced", unnoticed)
	forEach(t, []string{"mysql-getlock", "postgres-pooled-advisory"}, "", unnoticed)
}

func TestATransactionsRowsAppearAtItsCommit(t *testing.T) {
	onServers(t, func(t *testing.T, s sqltest.Script) {
		s.Setup = append(s.Setup, `CREATE TABLE log (n int)`)
		tr := s.Pair(t, func(a, b *sql.Conn) {
			sqltest.Exec(t, a, `BEGIN`)
			sqltest.Exec(t, a, `SELECT * FROM locks FOR UPDATE`)
			sqltest.Exec(t, a, `UPDATE locks SET owner = 'b'`)
			sqltest.Exec(t, a, `INSERT INTO log VALUES (1)`)
			sqltest.Exec(t, b, `BEGIN`)
			sqltest.Blocked(t, b, `DELETE FROM locks`, func() { sqltest.Exec(t, a, `COMMIT`) })
			sqltest.Exec(t, b, `ROLLBACK`)
		})
		require.Equal(t, []string{
			createdJobs,
			"created row lock locks of A1 (transaction) by SELECT * FROM locks FOR UPDATE",
			"created row lock log of A1 (transaction) by INSERT INTO log VALUES (1)",
			"created row lock locks of A2 (transaction) (waiting) by DELETE FROM locks",
			"removed row lock locks of A1 (transaction) by COMMIT",
			"removed row lock log of A1 (transaction) by COMMIT",
			"updated row lock locks of A2 (transaction) by DELETE FROM locks",
			"updated row locks(name=jobs) {owner=b} by UPDATE locks SET owner = 'b'",
			"created row log(n=1) by INSERT INTO log VALUES (1)",
			"removed row lock locks of A2 (transaction) by ROLLBACK",
		}, sqltest.Changes(t, tr))
		assert.Greater(t, tr.Changes[7].At, time.Second)
	}, "postgres", "mysql")
}

func TestAnInsertWaitsForAnotherOfItsKey(t *testing.T) {
	onServers(t, func(t *testing.T, s sqltest.Script) {
		tr := s.Pair(t, func(a, b *sql.Conn) {
			sqltest.Exec(t, a, `BEGIN`)
			sqltest.Exec(t, a, `INSERT INTO locks VALUES ('x', 'a')`)
			sqltest.Blocked(t, b, `INSERT INTO locks VALUES ('x', 'b')`, func() { sqltest.Exec(t, a, `ROLLBACK`) })
		})
		assert.Equal(t, []string{
			createdJobs,
			"created row lock locks of A1 (transaction) by INSERT INTO locks VALUES ('x', 'a')",
			"created row lock locks of A2 (transaction) (waiting) by INSERT INTO locks VALUES ('x', 'b')",
			"removed row lock locks of A1 (transaction) by ROLLBACK",
			"removed row lock locks of A2 (transaction) (waiting) by INSERT INTO locks VALUES ('x', 'b')",
		}, sqltest.Changes(t, tr)[:5])
		assert.Equal(t, "owner=b", tr.Changes[5].Entry.Value)
		assert.Contains(t, tr.Messages[tr.Changes[5].By].Text, "'b'")
	}, "postgres", "mysql")
}

func TestARestartKeepsRowsAndEndsTransactions(t *testing.T) {
	onServers(t, func(t *testing.T, s sqltest.Script) {
		s.Faults = []sim.Fault{{Kind: sim.Restart, Client: "A", At: "work", For: time.Second}}
		tr := s.Pair(t, func(a, _ *sql.Conn) {
			sqltest.Exec(t, a, `BEGIN`)
			sqltest.Exec(t, a, `DELETE FROM locks`)
		})
		assert.Equal(t, []string{
			createdJobs,
			"created row lock locks of A1 (transaction) by DELETE FROM locks",
			"removed row lock locks of A1 (transaction) by restart",
		}, sqltest.Changes(t, tr))
		require.Len(t, tr.Lanes[0].Roles, 2)
		assert.Equal(t, trace.Down, tr.Lanes[0].Roles[0].Name)
	}, "postgres", "mysql")
}

func TestAnOperatorDeletesARowOnceItIsUnlocked(t *testing.T) {
	onServers(t, func(t *testing.T, s sqltest.Script) {
		s.Setup = append(s.Setup, `CREATE TABLE bare (n int, note text)`, `INSERT INTO bare VALUES (7, NULL), (7, NULL), (8, 'it''s')`)
		server := driver.Handle(s.Server).Driver().Name()
		for i, name := range []string{"bare(n=7, note=NULL) #2", "bare(n=8, note=it's)", "locks(name=jobs)"} {
			row := trace.Entry{Kind: "row", Name: name}
			s.Plan.Remove = append(s.Plan.Remove, tracer.Removal{Server: server, Entry: row, At: time.Duration(1+2*i) * time.Second})
		}
		tr := s.Pair(t, func(a, _ *sql.Conn) {
			time.Sleep(4 * time.Second)
			sqltest.Exec(t, a, `BEGIN`)
			sqltest.Exec(t, a, `UPDATE locks SET owner = 'b'`)
			time.Sleep(2 * time.Second)
			sqltest.Exec(t, a, `COMMIT`)
			assert.Equal(t, 1, sqltest.Value[int](t, a, `SELECT (SELECT count(*) FROM locks) + (SELECT count(*) FROM bare)`))
		})
		var removed []string
		for _, c := range tr.Changes {
			if c.Step == trace.Removed && c.Entry.Kind == "row" {
				removed = append(removed, fmt.Sprint(c.Entry.Name, " at ", c.At.Round(time.Second)))
			}
		}
		assert.Equal(t, []string{"bare(n=7, note=NULL) #2 at 1s", "bare(n=8, note=it's) at 3s", "locks(name=jobs) at 6s"}, removed)
	}, "postgres", "mysql", "sqlite")
}

func TestOnlySoManyRowsAreRead(t *testing.T) {
	onServers(t, func(t *testing.T, s sqltest.Script) {
		s.Setup = append(s.Setup, `INSERT INTO locks WITH RECURSIVE r(n) AS (SELECT 1 UNION SELECT n + 1 FROM r WHERE n < 300) SELECT n, n FROM r`)
		assert.Len(t, s.Pair(t, func(a, _ *sql.Conn) { sqltest.Exec(t, a, `SELECT 1`) }).Changes, 200)
	}, "postgres", "mysql", "sqlite")
}

func TestASilentCrashLeavesTheSessionsLock(t *testing.T) {
	forEach(t, sessionLocks, "", func(t *testing.T, p sim.Protocol) {
		firstLife := func(mode schedule.Mode, plan tracer.Plan) (trace.Trace, trace.Life) {
			crash := sim.Fault{Kind: sim.Crash, Client: "A", At: "before-write", Mode: mode}
			tr := recipetest.Inspected(t, p, sim.Schedule{Faults: []sim.Fault{crash}}, plan).Trace
			return tr, tr.Lives()[0]
		}
		tr, life := firstLife("silent", tracer.Plan{})
		require.Len(t, life, 1)
		assert.Equal(t, "A", life[0].Entry.Node)
		assert.Equal(t, trace.Acquire, tr.Messages[life[0].By].Call)
		assert.True(t, tr.Lives()[1][0].Entry.Waiting)

		removal := tracer.Removal{Server: tr.Lanes[0].Server, Entry: life[0].Entry, At: 5 * time.Second}
		_, life = firstLife("silent", tracer.Plan{Intervention: tracer.Intervention{Remove: []tracer.Removal{removal}}})
		assert.InDelta(t, 5, life.End().Seconds(), 0.1)

		tr, life = firstLife("close", tracer.Plan{})
		require.Len(t, life, 2)
		assert.Equal(t, trace.BySessionEnd, life[1].Why)
		assert.Equal(t, trace.Close, tr.Messages[life[1].By].Kind)
	})
}
