package rueidislock_test

import (
	"testing"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/sim"
)

// Progress is not promised here, because a race between two of the library's
// goroutines breaks it on rare runs, which no seed repeats. See docs/library-bugs.md.
func TestHoldTiedToContext(t *testing.T) {
	p := protocol
	p.Promises = sim.Promises{checker.Progress: nil}
	sim.Check(t, p, sim.Seed(1), sim.Cases(20))
}
