// Package redsync_test tests redsync, which has a known bug: the clean-up of a
// failed try can arrive late, and delete the key that a later try has set.
package redsync_test

import (
	"testing"

	"github.com/go-redsync/redsync/v4"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/examples/internal/expect"
	"github.com/locksim/locksim/sim"
)

// With one try for each call, no two tries share a value.
var oneTry = protocol(redsync.WithTries(1))

func TestDefaults(t *testing.T) {
	expect.Broken(t, protocol(), "TestDefaults/lease-delay", checker.Lease, "reused-owner")
}

func TestKnownBugs(t *testing.T) {
	sim.Check(t, protocol(), sim.Seed(1), sim.Cases(10), sim.Accept("reused-owner"))
}

func TestOneTry(t *testing.T) {
	sim.Check(t, oneTry, sim.Seed(1), sim.Cases(20))
	expect.Kept(t, oneTry, "TestDefaults/lease-delay", checker.Lease)
}

// The search has the default faults and promises.
func TestHunt(t *testing.T) {
	bug := expect.Bug{Property: checker.Lease, Cause: "reused-owner", Control: &oneTry}
	expect.Hunt(t, protocol(), bug)
}

func TestRepeatable(t *testing.T) { expect.Repeatable(t, protocol()) }

func TestBenchmark(t *testing.T) {
	expect.BenchmarkLibraries(t, expect.Known{
		Name: "redsync", Protocol: protocol(),
		Causes: []string{"reused-owner"},
		Saved:  []string{"TestDefaults/lease-delay"},
	})
}
