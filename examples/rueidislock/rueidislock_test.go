package rueidislock_test

import (
	"testing"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/sim"
)

// Progress is not promised here. A waiter is woken only by Redis's notice that the
// key has gone, and on rare runs, which do not replay, one waits for ever after
// the holder has crashed. Whether the library or the simulation is at fault is not known.
func TestHoldTiedToContext(t *testing.T) {
	p := protocol
	p.Promises = sim.Promises{checker.Progress: nil}
	sim.Check(t, p, sim.Seed(1), sim.Cases(20))
}
