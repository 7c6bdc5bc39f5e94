package zookeeper

import (
	"net/url"

	"github.com/locksim/locksim/sim"
)

// privatePath is a queue whose path has the client's own name in it. Every
// client is first in a line of its own.
func privatePath(q *queue) sim.Lock {
	q.dir += "-" + url.PathEscape(q.n.Name()) // the flaw
	return q
}
