package redis

import (
	"fmt"

	"github.com/locksim/locksim/sim"
)

// newClockOwner is nx with an owner's value that only looks unique.
//
// The flaw: thread names repeat from node to node, and two wall clocks can show
// the same millisecond. Two such nodes release and renew each other's holds.
func newClockOwner(n *sim.Node) *nx {
	l := newNX(n)
	owner := fmt.Sprintf("thread-%d:%d", n.Worker(), n.Now().UnixMilli())
	l.newOwner = func() string { return owner }
	return l
}
