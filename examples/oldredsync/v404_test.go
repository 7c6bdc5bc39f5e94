//go:build redsync404

package oldredsync_test

import (
	"testing"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/examples/internal/expect"
	"github.com/locksim/locksim/sim"
)

// v4.0.4 passes the schedule that v4.0.3 fails.
func TestExtend(t *testing.T) {
	sim.Check(t, protocol, sim.Faults(sim.Pause), sim.Seed(1), sim.Cases(10))
	expect.Kept(t, protocol, "TestExtend/lease-pause", checker.Lease)
}

// v4.0.4 still has the late clean-up. The search is that of the example redsync.
func TestHunt(t *testing.T) {
	expect.Hunt(t, protocol, expect.Bug{Property: checker.Lease, Cause: "reused-owner"})
}
