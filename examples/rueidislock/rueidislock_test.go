package rueidislock_test

import (
	"testing"

	"github.com/locksim/locksim/sim"
)

func TestHoldTiedToContext(t *testing.T) {
	sim.Check(t, protocol, sim.Seed(1), sim.Cases(20))
}
