// Package gozero_test tests go-zero's RedisLock, which has a known bug: a handle
// keeps one id, so a release that arrives late deletes the key of its next hold.
package gozero_test

import (
	"testing"

	"github.com/zeromicro/go-zero/core/logx"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/examples/internal/expect"
	"github.com/locksim/locksim/sim"
)

var (
	oneHandle  = protocol(false)
	newHandles = protocol(true)
)

// go-zero would log each slow call and each error.
func TestMain(m *testing.M) {
	logx.Disable()
	m.Run()
}

func TestKnownBugs(t *testing.T) {
	sim.Check(t, oneHandle, sim.Seed(1), sim.Cases(10), sim.Accept("reused-owner"))
}

func TestALateReleaseEndsTheNextHold(t *testing.T) {
	expect.Broken(t, oneHandle, "late-release", checker.Lease, "reused-owner")
	expect.Kept(t, newHandles, "late-release", checker.Lease)
}

// The search has the default faults and promises. The generator has a pattern, the
// stale request, for bugs of this kind: see docs/search.md.
func TestHunt(t *testing.T) {
	expect.Hunt(t, oneHandle, expect.Bug{Property: checker.Lease, Cause: "reused-owner", Control: &newHandles})
}

func TestRepeatable(t *testing.T) { expect.Repeatable(t, oneHandle) }

func TestBenchmark(t *testing.T) {
	expect.BenchmarkLibraries(t, expect.Known{
		Name: "gozero", Protocol: oneHandle,
		Causes: []string{"reused-owner"},
		Saved:  []string{"late-release"},
	})
}
