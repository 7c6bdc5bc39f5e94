// Package postgres_test tests a lock whose hold is a transaction, and so is tied
// to the context that began it.
package postgres_test

import (
	"context"
	"database/sql"
	"fmt"
	"testing"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/examples/internal/expect"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/servers/postgres"
)

type txLock struct {
	db     *sql.DB
	name   string
	idleMS int64 // after which the server ends a holder's session; zero for never
	tx     *sql.Tx
}

func (l *txLock) Acquire(ctx context.Context) (grant sim.Grant, err error) {
	// database/sql rolls the transaction back when ctx ends, which is at once if
	// this call fails, and otherwise after Release.
	l.tx, err = l.db.BeginTx(ctx, nil)
	if err != nil {
		return grant, err
	}
	setTimeout := fmt.Sprint("SET LOCAL idle_in_transaction_session_timeout = ", l.idleMS)
	if _, err := l.tx.ExecContext(ctx, setTimeout); err != nil {
		return grant, err
	}
	const take = `SELECT pg_backend_pid() FROM pg_advisory_xact_lock(hashtextextended($1, 0))`
	err = l.tx.QueryRowContext(ctx, take, l.name).Scan(&grant.Session)
	return grant, err
}

func (l *txLock) Release(context.Context) error { return l.tx.Commit() }

func protocol(idleMS func(*sim.Node) int64) sim.Protocol {
	return sim.Protocol{
		Servers: []sim.Server{postgres.Server()},
		Lease:   sim.Session,
		Open: func(n *sim.Node) (sim.Lock, error) {
			return &txLock{db: postgres.DB(n), name: n.LockName(), idleMS: idleMS(n)}, nil
		},
	}
}

func TestTransactionLock(t *testing.T) {
	bounded := protocol(func(n *sim.Node) int64 { return n.TTL().Milliseconds() })
	sim.Check(t, bounded, sim.Seed(1), sim.Cases(10))

	// With no timeout, a holder that dies without closing its connection keeps the lock.
	expect.Broken(t, protocol(func(*sim.Node) int64 { return 0 }), "silent-crash", checker.Progress, "open-transaction")
	expect.Kept(t, bounded, "silent-crash", checker.Progress)
}
