// Package mysql_test tests GET_LOCK with a timeout, behind a constructor that
// takes only a DSN.
package mysql_test

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"testing"

	gomysql "github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/servers/mysql"
)

// A migrationLock is held by one connection, which it keeps out of the pool.
type migrationLock struct {
	db   *sql.DB
	name string
	conn *sql.Conn
}

func newMigrationLock(dsn, name string) (*migrationLock, error) {
	db, err := sql.Open("mysql", dsn)
	return &migrationLock{db: db, name: name}, err
}

func (l *migrationLock) Acquire(ctx context.Context) (grant sim.Grant, err error) {
	l.conn, err = l.db.Conn(ctx)
	if err != nil {
		return sim.Grant{}, err
	}
	var won bool
	err = l.conn.QueryRowContext(ctx, `SELECT GET_LOCK(?, 10), CONNECTION_ID()`, l.name).Scan(&won, &grant.Session)
	if err != nil {
		l.putBack(err)
		return sim.Grant{}, err
	}
	if !won {
		l.putBack(nil)
		return sim.Grant{}, sim.ErrBusy
	}
	return grant, nil
}

func (l *migrationLock) Release(ctx context.Context) error {
	_, err := l.conn.ExecContext(ctx, `DO RELEASE_LOCK(?)`, l.name)
	l.putBack(err)
	return err
}

// putBack returns the connection to the pool. If its last call failed it closes the
// connection instead, since the session may hold the lock.
func (l *migrationLock) putBack(err error) {
	if err != nil {
		_ = l.conn.Raw(func(any) error { return driver.ErrBadConn })
	}
	_ = l.conn.Close()
}

func (l *migrationLock) close() error {
	if l.conn != nil {
		_ = l.conn.Close()
	}
	return l.db.Close()
}

func TestGetLock(t *testing.T) {
	require.NoError(t, gomysql.SetLogger(&gomysql.NopLogger{}))
	sim.Check(t, sim.Protocol{
		Servers: []sim.Server{mysql.Server()},
		Lease:   sim.Session,
		Open: func(n *sim.Node) (sim.Lock, error) {
			// wait_timeout is what frees the lock of a holder that has gone silent.
			dsn := fmt.Sprintf("%s?interpolateParams=true&wait_timeout=%.0f", mysql.DSN(n), n.TTL().Seconds())
			l, err := newMigrationLock(dsn, n.LockName())
			if err != nil {
				return nil, err
			}
			n.Cleanup(l.close)
			return l, nil
		},
	}, sim.Seed(1), sim.Cases(10))
}
