package redis

import "github.com/locksim/locksim/sim"

// newSlowWatchdog is watchdog with an interval that is longer than the TTL, as when
// the two are separate settings and somebody shortens the TTL.
//
// The flaw: the key expires before its first renewal. Nothing shows that until some
// work outlasts the TTL.
func newSlowWatchdog(n *sim.Node) *watchdog {
	l := newWatchdog(n)
	l.interval = 2 * n.TTL()
	return l
}
