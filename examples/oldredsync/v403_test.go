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
	expect.Broken(t, protocol, "TestExtend/lease-pause", checker.Lease, "blind-renewal:renew:EVAL")
}

// The search has the default faults and promises. It is told only to go on past the
// late clean-up, which this release shares with the newest.
func TestHunt(t *testing.T) {
	bug := expect.Bug{Property: checker.Lease, Cause: "blind-renewal:renew:EVAL"}
	expect.Hunt(t, protocol, bug, sim.Accept("reused-owner"))
}

func TestBenchmark(t *testing.T) {
	expect.BenchmarkLibraries(t, expect.Known{
		Name: "redsync-v4.0.3", Protocol: protocol,
		Causes: []string{"blind-renewal:renew:EVAL", "reused-owner"},
		Saved:  []string{"TestExtend/lease-pause"},
	})
}
