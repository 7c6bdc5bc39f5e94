package engine

import (
	"slices"

	"github.com/locksim/locksim/internal/engine/bubble"
	"github.com/locksim/locksim/internal/engine/goruntime"
)

// mutexWaits say which goroutines wait for which. Only the patched runtime knows of any.
type mutexWaits []goruntime.MutexWait

// holders returns the goroutines that g waits for, directly or through others, nearest first.
// g is among them if it is in a deadlock.
func (waits mutexWaits) holders(g bubble.GoroutineID) []bubble.GoroutineID {
	var found []bubble.GoroutineID
	for next := 0; ; next++ {
		for _, wait := range waits {
			holder := bubble.GoroutineID(wait.Holder)
			if bubble.GoroutineID(wait.Waiter) == g && !slices.Contains(found, holder) {
				found = append(found, holder)
			}
		}
		if next == len(found) {
			return found
		}
		g = found[next]
	}
}

// deadlocks returns one wait from each cycle of goroutines that has none of known. A goroutine that
// waits only for itself is left out: one may lock a mutex twice, for another to unlock as a signal.
func (waits mutexWaits) deadlocks(known []bubble.GoroutineID) (cycles []goruntime.MutexWait) {
	for _, g := range known {
		known = append(known, waits.holders(g)...)
	}
	for _, wait := range waits {
		waiter := bubble.GoroutineID(wait.Waiter)
		holders := waits.holders(waiter)
		if len(holders) > 1 && slices.Contains(holders, waiter) && !slices.Contains(known, waiter) {
			cycles, known = append(cycles, wait), append(known, holders...)
		}
	}
	return cycles
}
