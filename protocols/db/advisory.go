package db

import (
	"database/sql"

	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/servers/postgres"
)

func openAdvisory(n *sim.Node) *sessionLock { return advisoryLock(n, postgres.DB(n)) }

// advisoryLock is PostgreSQL's session lock, whose key is a number. Waiters
// queue in the server, so nobody polls. session.go has the rest.
func advisoryLock(n *sim.Node, db *sql.DB) *sessionLock {
	return &sessionLock{
		name:    n.LockName(),
		lock:    `SELECT true, pg_backend_pid() FROM pg_advisory_lock(hashtextextended($1, 0))`,
		unlock:  `SELECT pg_advisory_unlock(hashtextextended($1, 0))`,
		connect: pin(n, db),
	}
}
