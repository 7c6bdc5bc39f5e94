//go:build redsync403

package oldredsync_test

import (
	"testing"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/examples/internal/expect"
	"github.com/locksim/locksim/sim"
)

// In v4.0.3 Extend returns true whoever holds the key.
func TestExtend(t *testing.T) {
	sim.Check(t, protocol, sim.Accept("lease:pause"), sim.Faults(sim.Pause), sim.Seed(1), sim.Cases(5))
	expect.Broken(t, protocol, "TestExtend/lease-pause", checker.Lease)
}

// The hunt goes on past the late clean-up that this release shares with the newest.
func TestHunt(t *testing.T) {
	expect.Hunt(t, protocol, sim.Accept("lease:delay", "lease:crash+delay"))
}
