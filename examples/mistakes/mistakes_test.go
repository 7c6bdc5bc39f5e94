// Package mistakes_test has small locks, each with a mistake that has been made in public and that no other example has.
package mistakes_test

import (
	"testing"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/examples/internal/expect"
)

// A is paused until B has the lock, and its handle then grants a re-entry without asking the server.
// No cause is found for that, so the benchmark knows the bug by the property that it breaks.
func TestAReentryIsGrantedAfterTheLeaseHasGone(t *testing.T) {
	expect.Broken(t, countingProtocol(true), "local-reentry", checker.Lease, "")
	expect.Kept(t, countingProtocol(false), "local-reentry", checker.Lease)
}

// A only works for longer than a TTL, and the server ends the session that has its lock.
func TestAnIdleHolderLosesItsSession(t *testing.T) {
	expect.Broken(t, monitoredProtocol(true), "idle-holder", checker.Retention, "no-renewal")
	expect.Kept(t, monitoredProtocol(false), "idle-holder", checker.Retention)
}

func TestBenchmark(t *testing.T) {
	expect.BenchmarkMissed(t,
		expect.Known{Name: "local-reentry", Protocol: countingProtocol(true), Causes: []string{"lease"}, Saved: []string{"local-reentry"}},
		expect.Known{Name: "idle-holder", Protocol: monitoredProtocol(true), Causes: []string{"no-renewal"}, Saved: []string{"idle-holder"}},
	)
}
