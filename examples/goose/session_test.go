package goose_test

import (
	"context"
	"database/sql"
	"errors"

	"github.com/pressly/goose/v3/lock"

	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/servers/postgres"
)

// sessionProtocol is the PostgreSQL session lock with its default timings. params end its DSN.
func sessionProtocol(params string) sim.Protocol {
	return sim.Protocol{
		Servers:     []sim.Server{postgres.Server()},
		Lease:       sim.Session,
		ReleaseOnce: true, // Release gives its connection back
		Open: func(n *sim.Node) (sim.Lock, error) {
			db, err := sql.Open("pgx", postgres.DSN(n)+params)
			if err != nil {
				return nil, err
			}
			locker, err := lock.NewPostgresSessionLocker(lock.WithLockID(lockID(n)))
			return &sessionLock{locker: locker, db: db}, err
		},
	}
}

// A sessionLock makes the calls that goose's Provider makes before and after a migration.
type sessionLock struct {
	locker lock.SessionLocker
	db     *sql.DB
	conn   *sql.Conn
}

func (l *sessionLock) Acquire(ctx context.Context) (_ sim.Grant, err error) {
	l.conn, err = l.db.Conn(ctx)
	if err != nil {
		return sim.Grant{}, err
	}
	if err := l.locker.SessionLock(ctx, l.conn); err != nil {
		return sim.Grant{}, errors.Join(err, l.conn.Close())
	}
	return sim.Grant{}, nil
}

func (l *sessionLock) Release(ctx context.Context) error {
	return errors.Join(l.locker.SessionUnlock(context.WithoutCancel(ctx), l.conn), l.conn.Close())
}
