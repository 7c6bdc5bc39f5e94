// Package sqlite_test tests a lease in a table, and a protected resource of the
// program's own that checks the lease's fencing token.
package sqlite_test

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/locksim/locksim/sim"
)

const schema = `
	CREATE TABLE leases (name TEXT PRIMARY KEY, token INTEGER NOT NULL, expires REAL NOT NULL);
	CREATE TABLE accounts (name TEXT PRIMARY KEY, balance INTEGER NOT NULL, fence INTEGER NOT NULL)`

// A rowLock is a row whose expiry is on the database's clock.
type rowLock struct {
	db    *sql.DB
	name  string
	ttl   time.Duration
	token int64
}

func (l *rowLock) Acquire(ctx context.Context) (sim.Grant, error) {
	// SQLite's clock counts whole milliseconds, so a lease can be up to one short.
	until := time.Now().Add(l.ttl - time.Millisecond)
	err := l.db.QueryRowContext(ctx, `
		INSERT INTO leases VALUES (?, 1, unixepoch('subsec') + ?)
		ON CONFLICT DO UPDATE SET token = token + 1, expires = excluded.expires
		WHERE expires < unixepoch('subsec')
		RETURNING token`, l.name, l.ttl.Seconds()).Scan(&l.token)
	if errors.Is(err, sql.ErrNoRows) {
		err = sim.ErrBusy
	}
	return sim.Grant{Token: l.token, Until: until}, err
}

func (l *rowLock) Release(ctx context.Context) error {
	_, err := l.db.ExecContext(ctx, `UPDATE leases SET expires = 0 WHERE name = ? AND token = ?`, l.name, l.token)
	return err
}
