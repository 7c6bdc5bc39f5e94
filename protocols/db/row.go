package db

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/locksim/locksim/internal/recipe"
	"github.com/locksim/locksim/sim"
)

// The row lock's statements. {now} is a wall clock, in microseconds.
//
// The name is unique, so only one insert succeeds. The token is a counter of the
// table's, which outlives the row. A clock reads low by up to a tick, so a row
// is expired only when the clock has gone past its expiry.
const (
	createTable = `CREATE TABLE locks (token {counter}, name {text} NOT NULL UNIQUE, owner {text} NOT NULL, expires BIGINT NOT NULL)`
	lookAtRow   = `SELECT expires < {now} FROM locks WHERE name = ?`
	reapRow     = `DELETE FROM locks WHERE name = ? AND expires < {now}`
	insertRow   = `INTO locks (name, owner, expires) VALUES (?, ?, {now} + ?)`
	renewRow    = `UPDATE locks SET expires = {now} + ? WHERE name = ? AND owner = ?`
	deleteRow   = `DELETE FROM locks WHERE name = ? AND owner = ?`
)

// A rowLock is held by whoever's row is in the table.
type rowLock struct {
	dialect
	node   *sim.Node
	db     *sql.DB
	fenced bool
	owner  string // of the current hold
}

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
			_, err = db.ExecContext(n.Context(), d.spell(n, createTable))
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

func (l *rowLock) Acquire(ctx context.Context) (sim.Grant, error) {
	return recipe.Poll(ctx, l.node, func() (sim.Grant, error) { return l.try(ctx) })
}

func (l *rowLock) try(ctx context.Context) (sim.Grant, error) {
	if err := l.makeWay(ctx); err != nil {
		return sim.Grant{}, err
	}
	owner, start := recipe.Owner(l.node), time.Now()
	token, err := l.insert(ctx, l.db, l.spell(l.node, insertRow), l.node.LockName(), owner, l.lease())
	switch {
	case err != nil:
		l.tidy(owner)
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

// makeWay deletes an expired row, or answers sim.ErrBusy for a live one. Looking
// first only spares waiters a write: the delete and the insert each check for themselves.
func (l *rowLock) makeWay(ctx context.Context) error {
	var expired bool
	err := l.db.QueryRowContext(ctx, l.spell(l.node, lookAtRow), l.node.LockName()).Scan(&expired)
	switch {
	case errors.Is(err, sql.ErrNoRows):
		return nil
	case err != nil:
		return err
	case !expired:
		return sim.ErrBusy
	}
	_, err = l.exec(ctx, reapRow, l.node.LockName())
	return err
}

func (l *rowLock) Renew(ctx context.Context) (sim.Grant, error) {
	start := time.Now()
	changed, err := l.exec(ctx, renewRow, l.lease(), l.node.LockName(), l.owner)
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
		l.tidy(l.owner)
		return err
	}
	if !deleted {
		return sim.ErrNotHeld
	}
	return nil
}

// tidy removes the row that a statement with no answer may have left.
func (l *rowLock) tidy(owner string) {
	recipe.KeepTrying(l.node, func(ctx context.Context) error {
		_, err := l.exec(ctx, deleteRow, l.node.LockName(), owner)
		return err
	})
}

// lease is the TTL in microseconds, rounded up to the coarsest clock's tick.
func (l *rowLock) lease() int64 {
	return (l.node.TTL() + time.Millisecond - 1).Truncate(time.Millisecond).Microseconds()
}

// exec runs one autocommitted statement, and reports whether it met a row.
func (l *rowLock) exec(ctx context.Context, statement string, args ...any) (bool, error) {
	result, err := l.db.ExecContext(ctx, l.spell(l.node, statement), args...)
	if err != nil {
		return false, err
	}
	rows, err := result.RowsAffected()
	return rows > 0, err
}
