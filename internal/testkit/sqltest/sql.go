package sqltest

import (
	"context"
	"database/sql"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/sim"
)

// A Runner is a pool, a connection or a transaction.
type Runner interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

// Open opens a pool by its DSN, until the case ends.
func Open(t *testing.T, n *sim.Node, driver, dsn string) *sql.DB {
	t.Helper()
	db, err := sql.Open(driver, dsn)
	require.NoError(t, err)
	n.Cleanup(db.Close)
	return db
}

// Conn pins a connection, until the case ends.
func Conn(t *testing.T, n *sim.Node, db *sql.DB) *sql.Conn {
	t.Helper()
	conn, err := db.Conn(n.Context())
	require.NoError(t, err)
	n.Cleanup(conn.Close)
	return conn
}

// Exec runs a statement that must succeed.
func Exec(t *testing.T, r Runner, statement string, args ...any) {
	t.Helper()
	_, err := r.ExecContext(context.Background(), statement, args...)
	require.NoError(t, err, statement)
}

// Fails runs a statement that must fail with the given text.
func Fails(t *testing.T, r Runner, statement, text string) {
	t.Helper()
	_, err := r.ExecContext(context.Background(), statement)
	require.ErrorContains(t, err, text, statement)
}

// Value returns the one value that a query selects.
func Value[T any](t *testing.T, r Runner, query string, args ...any) (v T) {
	t.Helper()
	require.NoError(t, r.QueryRowContext(context.Background(), query, args...).Scan(&v), query)
	return v
}

// Takes checks that f takes d of simulated time, and a few round trips.
func Takes(t *testing.T, d time.Duration, f func()) {
	t.Helper()
	start := time.Now()
	f()
	assert.WithinRange(t, time.Now(), start.Add(d-50*time.Millisecond), start.Add(d+100*time.Millisecond))
}

// Later runs a statement after d, in the background.
func Later(t *testing.T, d time.Duration, r Runner, statement string) {
	time.AfterFunc(d, func() {
		_, err := r.ExecContext(context.Background(), statement)
		assert.NoError(t, err, statement)
	})
}
