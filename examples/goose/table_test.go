// Package goose_test tests two of the locks that pressly/goose takes round a migration.
package goose_test

import (
	"context"
	"database/sql"
	"hash/crc32"
	"time"

	"github.com/pressly/goose/v3/lock"

	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/servers/mysql"
)

// tableProtocol is the MySQL table lock with its default timings. params end its DSN.
func tableProtocol(params string) sim.Protocol {
	return sim.Protocol{
		Servers:     []sim.Server{mysql.Server()},
		TTL:         30 * time.Second,
		Lease:       sim.Renewed,
		ReleaseOnce: true, // a second Unlock is a fatal error
		Open: func(n *sim.Node) (sim.Lock, error) {
			db, err := sql.Open("mysql", mysql.DSN(n)+"?parseTime=true"+params)
			if err != nil {
				return nil, err
			}
			locker, err := lock.NewMySQLTableLocker(lock.WithTableLockID(lockID(n)))
			return tableLock{locker, db}, err
		},
	}
}

type tableLock struct {
	locker lock.Locker
	db     *sql.DB
}

func (l tableLock) Acquire(ctx context.Context) (sim.Grant, error) {
	return sim.Grant{}, l.locker.Lock(ctx, l.db)
}

func (l tableLock) Release(ctx context.Context) error { return l.locker.Unlock(ctx, l.db) }

// lockID is the number that stands for the lock's name.
func lockID(n *sim.Node) int64 { return int64(crc32.ChecksumIEEE([]byte(n.LockName()))) }
