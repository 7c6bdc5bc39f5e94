package db

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"time"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/protocols/retry"
	"github.com/locksim/locksim/sim"
)

// The row lock's statements. {now} is a wall clock, in microseconds.
//
// The name is unique, so only one insert succeeds. The token is a counter of the
// table's, which outlives the row. A clock reads low by up to a tick, so a row
// is expired only when the clock has gone past its expiry.
const (
	createTable = `CREATE TABLE locks (token {counter}, name {text} NOT NULL UNIQUE, ` +
		`owner {text} NOT NULL, expires BIGINT NOT NULL)`
	selectExpired   = `SELECT expires < {now} FROM locks WHERE name = ?`
	deleteIfExpired = `DELETE FROM locks WHERE name = ? AND expires < {now}`
	insertRow       = `INTO locks (name, owner, expires) VALUES (?, ?, {now} + ?)` // dialect.insert adds the verb
	renewRow        = `UPDATE locks SET expires = {now} + ? WHERE name = ? AND owner = ?`
	deleteRow       = `DELETE FROM locks WHERE name = ? AND owner = ?`
)

// A rowLock is a row with an owner and an expiry. The owner holds the lock until it
// deletes the row, or the row expires.
type rowLock struct {
	dialect
	node   *sim.Node
	db     *sql.DB
	fenced bool
	owner  string // of the current hold
}

// rowProtocol is the row lock on one database.
func rowProtocol(name string, d dialect, fence sim.Fence) sim.Protocol {
	return sim.Protocol{
		Name:    name,
		Servers: []sim.Server{d.server},
		Setup: func(n *sim.Node) error {
			db, err := d.open(n)
			if err != nil {
				return err
			}
			defer db.Close()
			_, err = db.ExecContext(n.Context(), d.render(n, createTable))
			return err
		},
		Open: func(n *sim.Node) (sim.Lock, error) {
			db, err := d.open(n)
			return &rowLock{dialect: d, node: n, db: db, fenced: fence != sim.Unfenced}, err
		},
		ReliableRelease: true,
		Fence:           fence,
		Promises:        rowPromises(d, fence),
	}
}

// rowPromises adds the server faults to the defaults. A jump of the database's
// clock cuts leases short, but the counter does not depend on the clock.
func rowPromises(d dialect, fence sim.Fence) sim.Promises {
	rejected := sim.ClientFaults(sim.Reject)
	survived := slices.Concat(rejected, d.survives)
	withJump := slices.Concat(survived, []sim.FaultKind{sim.Jump})
	promises := sim.Promises{checker.Lease: survived, checker.Progress: withJump, checker.Handover: rejected}
	if fence != sim.Unfenced {
		promises[checker.Token] = withJump
		promises[checker.Data] = withJump
	}
	return promises
}

func (l *rowLock) Acquire(ctx context.Context) (sim.Grant, error) {
	return retry.WhileBusy(ctx, l.node, func() (sim.Grant, error) { return l.try(ctx) })
}

// try makes one attempt to insert the row.
func (l *rowLock) try(ctx context.Context) (sim.Grant, error) {
	if err := l.deleteExpired(ctx); err != nil {
		return sim.Grant{}, err
	}
	owner := retry.AttemptID(l.node)
	start := time.Now()
	token, err := l.insert(ctx, l.db, l.render(l.node, insertRow), l.node.LockName(), owner, l.leaseMicros())
	switch {
	case err != nil:
		l.deleteLater(owner)
		return sim.Grant{}, err
	case token == 0:
		return sim.Grant{}, sim.ErrBusy
	}
	l.owner = owner
	grant := sim.Grant{Until: start.Add(l.node.TTL())}
	if l.fenced {
		grant.Token = token
	}
	return grant, nil
}

// deleteExpired deletes the lock's row if it has expired, and returns sim.ErrBusy if it
// is live. The SELECT only saves waiters a write: the DELETE checks the expiry again,
// and the INSERT fails if there is a row.
func (l *rowLock) deleteExpired(ctx context.Context) error {
	var expired bool
	err := l.db.QueryRowContext(ctx, l.render(l.node, selectExpired), l.node.LockName()).Scan(&expired)
	switch {
	case errors.Is(err, sql.ErrNoRows):
		return nil
	case err != nil:
		return err
	case !expired:
		return sim.ErrBusy
	}
	_, err = l.exec(ctx, deleteIfExpired, l.node.LockName())
	return err
}

func (l *rowLock) Renew(ctx context.Context) (sim.Grant, error) {
	start := time.Now()
	changed, err := l.exec(ctx, renewRow, l.leaseMicros(), l.node.LockName(), l.owner)
	if err != nil {
		return sim.Grant{}, err
	}
	if !changed {
		return sim.Grant{}, sim.ErrNotHeld
	}
	return sim.Grant{Until: start.Add(l.node.TTL())}, nil
}

func (l *rowLock) Release(ctx context.Context) error {
	deleted, err := l.exec(ctx, deleteRow, l.node.LockName(), l.owner)
	if err != nil {
		l.deleteLater(l.owner)
		return err
	}
	if !deleted {
		return sim.ErrNotHeld
	}
	return nil
}

// deleteLater deletes, in the background, the row that a statement with no answer may have left.
func (l *rowLock) deleteLater(owner string) {
	retry.InBackground(l.node, func(ctx context.Context) error {
		_, err := l.exec(ctx, deleteRow, l.node.LockName(), owner)
		return err
	})
}

// leaseMicros is the TTL in microseconds, rounded up to the coarsest clock's tick.
func (l *rowLock) leaseMicros() int64 {
	return (l.node.TTL() + time.Millisecond - 1).Truncate(time.Millisecond).Microseconds()
}

// exec runs one autocommitted statement, and reports whether it changed a row.
func (l *rowLock) exec(ctx context.Context, statement string, args ...any) (bool, error) {
	result, err := l.db.ExecContext(ctx, l.render(l.node, statement), args...)
	if err != nil {
		return false, err
	}
	rows, err := result.RowsAffected()
	return rows > 0, err
}
