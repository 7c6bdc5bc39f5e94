package db

import (
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/servers/mysql"
)

// openGetLock opens MySQL's session lock. The name is hashed because MySQL allows
// it 64 characters and ignores their case. GET_LOCK waits for up to ten seconds,
// and then says that the lock is busy. session.go has the rest.
func openGetLock(n *sim.Node) *sessionLock {
	return &sessionLock{
		name:    n.LockName(),
		lock:    `SELECT GET_LOCK(SHA2(?, 256), 10), CONNECTION_ID()`,
		unlock:  `SELECT RELEASE_LOCK(SHA2(?, 256)) IS TRUE`,
		connect: pin(n, mysql.DB(n)),
	}
}
