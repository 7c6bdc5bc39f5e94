package db

import (
	"strconv"

	"github.com/locksim/locksim/sim"
)

// withClientClock is the flaw of sqlite-client-clock: expiry is written and
// compared with each client's own clock, and not the database's. A client whose
// clock is ahead deletes a live row, and one that is behind writes a row that
// the others think has expired.
func withClientClock(d dialect) dialect {
	d.now = func(n *sim.Node) string { return strconv.FormatInt(n.Now().UnixMicro(), 10) }
	return d
}
