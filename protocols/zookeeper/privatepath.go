package zookeeper

import (
	"net/url"

	"github.com/locksim/locksim/sim"
)

// newPrivatePath is a queue whose path has the client's own name in it. Every
// client is first in a queue of its own.
func newPrivatePath(q *queue) sim.Lock {
	q.parent += "-" + url.PathEscape(q.node.Name()) // the flaw
	return q
}
