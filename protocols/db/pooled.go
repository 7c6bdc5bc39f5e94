package db

import (
	"context"
	"database/sql"

	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/servers/postgres"
)

// pooledProtocol is postgres-advisory with one flaw: each statement runs on
// whichever connection the node's pool hands out. A worker that is handed the
// holder's connection is let in, since a session may take its own lock again.
// An unlock on another connection frees nothing.
func pooledProtocol(name string) sim.Protocol {
	p := sessionProtocol(name, postgres.Server(), func(n *sim.Node) *sessionLock {
		db, _ := sim.PerNode(n, "pool", func() (*sql.DB, error) { return postgres.DB(n), nil })
		l := advisoryLock(n, db)
		l.connect = func(context.Context) (connection, error) { return pooled{db}, nil }
		return l
	})
	p.Workers = 3
	return p
}

// pooled runs each statement on any connection of the pool.
type pooled struct{ *sql.DB }

func (pooled) putBack() {}
func (pooled) discard() {}
