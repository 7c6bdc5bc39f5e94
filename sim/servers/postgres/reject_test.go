package postgres_test

import (
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/testkit/recipetest"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/servers/postgres"
)

// A rejectedSession is a connection with an empty table t, and the advisory lock 1.
type rejectedSession struct {
	*pgx.Conn
	t    *testing.T
	node *sim.Node
}

// underReject runs before and during a reject on one session, which must then be as it began. It returns the fault's text.
func underReject(t *testing.T, mode schedule.Mode, before, during func(rejectedSession)) string {
	return recipetest.Rejection{Server: postgres.Server(), Mode: mode}.Run(t, func(n *sim.Node) (func(), func()) {
		conn, err := pgx.ConnectConfig(n.Context(), postgres.Config(n))
		require.NoError(t, err)
		s := rejectedSession{conn, t, n}
		s.expect("", `CREATE TABLE t (n int); SELECT pg_advisory_lock(1)`)
		before(s)
		return func() { during(s) }, func() {
			var rows int
			var held bool
			require.NoError(t, conn.QueryRow(n.Context(), `SELECT count(*), pg_advisory_unlock(1) FROM t`).Scan(&rows, &held))
			assert.Zero(t, rows)
			assert.True(t, held)
		}
	})
}

// expect runs a statement, which must fail with the SQLSTATE, or with "" succeed. Arguments make it a prepared one.
func (s rejectedSession) expect(state, sql string, args ...any) {
	s.t.Helper()
	_, err := s.Exec(s.node.Context(), sql, args...)
	if state == "" {
		require.NoError(s.t, err, sql)
	} else {
		require.ErrorContains(s.t, err, "SQLSTATE "+state, sql)
	}
}

func TestABusyServerTimesStatementsOutAndAbortsTheirTransaction(t *testing.T) {
	text := underReject(t, schedule.Busy, func(rejectedSession) {}, func(s rejectedSession) {
		s.expect("57014", `INSERT INTO t VALUES ($1)`, 1)
		s.expect("57014", `SELECT pg_advisory_unlock(1)`)
		require.NoError(t, s.Ping(s.node.Context()))
		s.expect("", `BEGIN`)
		s.expect("57014", `SELECT * FROM t`)
		s.expect("25P02", `SELECT * FROM t`)
		s.expect("", `ROLLBACK`)
	})
	assert.Equal(t, "postgres rejected A's requests with SQLSTATE 57014", text)
}

func TestASerializationFailureStrikesWritesAndUndoesTheirPipeline(t *testing.T) {
	text := underReject(t, schedule.Serialization, func(rejectedSession) {}, func(s rejectedSession) {
		s.expect("40001", `INSERT INTO t VALUES (1)`)
		s.expect("40001", `SELECT * FROM t WHERE n = $1 FOR UPDATE`, 1)
		s.expect("", `SELECT count(*), pg_try_advisory_lock(2) FROM t`)
		var batch pgx.Batch
		batch.Queue(`INSERT INTO t VALUES ($1)`, 1)
		batch.Queue(`SELECT pg_advisory_unlock(1)`)
		require.ErrorContains(t, s.SendBatch(s.node.Context(), &batch).Close(), "40001")
		s.expect("", `BEGIN`)
		s.expect("", `COMMIT`)
	})
	assert.Equal(t, "postgres rejected A's requests with SQLSTATE 40001", text)
}

func TestACommitThatFailsEndsItsTransaction(t *testing.T) {
	write := func(s rejectedSession) {
		s.expect("", `BEGIN`)
		s.expect("", `INSERT INTO t VALUES ($1)`, 1)
	}
	underReject(t, schedule.Serialization, write, func(s rejectedSession) {
		results, err := s.PgConn().Exec(s.node.Context(), `COMMIT`).ReadAll()
		require.ErrorContains(t, err, "40001")
		assert.Empty(t, results)
		assert.EqualValues(t, 'I', s.PgConn().TxStatus())
	})
}
