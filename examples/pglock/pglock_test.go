package pglock_test

import (
	"testing"

	"cirello.io/pglock"
	"github.com/stretchr/testify/assert"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/examples/internal/expect"
	"github.com/locksim/locksim/sim"
)

var defaults = protocol(pglock.DefaultLeaseDuration, "")

// known has the ids of the bugs below that one lease on every node leaves.
var known = sim.Accept("unnoticed-loss", "unsent-release:release", "open-transaction", "missed-wakeup:acquire")

func TestKnownBugs(t *testing.T) { sim.Check(t, defaults, sim.Seed(1), sim.Cases(5), known) }

// One failed heartbeat is the last, and IsReleased goes on saying false.
func TestAHolderIsNotToldThatItsHeartbeatStopped(t *testing.T) {
	expect.Broken(t, defaults, "failed-heartbeat", checker.Notice, "unnoticed-loss")
}

// Only a Close that reaches the server stops the heartbeat.
func TestAFailedCloseKeepsTheLock(t *testing.T) {
	expect.Broken(t, defaults, "failed-close", checker.Progress, "unsent-release:release")
	cause := expect.Broken(t, defaults, "uncommitted-close", checker.Progress, "unsent-release:release")
	assert.Contains(t, cause.Story, "never committed it")
}

// A transaction that is never ended keeps the lock's row locked, whatever the lease says.
func TestTheLockOutlivesItsLease(t *testing.T) {
	mended := protocol(pglock.DefaultLeaseDuration, "&idle_in_transaction_session_timeout=20000")
	expect.Broken(t, defaults, "crash-in-transaction", checker.Progress, "open-transaction")
	expect.Kept(t, mended, "crash-in-transaction", checker.Progress)
}

// A waiter sleeps for a whole lease between its tries.
func TestAWaiterSleepsThroughARelease(t *testing.T) {
	expect.Broken(t, defaults, "no-fault", checker.Handover, "missed-wakeup:acquire")
}

// The row does not say how long its lease is, so a waiter goes by its own.
func TestAShorterLeaseStealsTheLock(t *testing.T) {
	expect.Broken(t, protocol(0, ""), "two-leases", checker.Lease, "takeover:acquire:INSERT")
	expect.Kept(t, defaults, "two-leases", checker.Lease)
}

func TestRepeatable(t *testing.T) { expect.Repeatable(t, defaults) }

func TestBenchmark(t *testing.T) {
	expect.BenchmarkLibraries(t, expect.Known{
		Name: "pglock", Protocol: defaults,
		Causes: []string{"unnoticed-loss", "unsent-release:release", "open-transaction", "missed-wakeup:acquire"},
		Saved:  []string{"failed-heartbeat", "failed-close", "crash-in-transaction", "no-fault"},
	}, expect.Known{
		Name: "pglock-any-lease", Protocol: protocol(0, ""),
		Causes: []string{"takeover:acquire:INSERT"},
		Saved:  []string{"two-leases"},
		Missed: map[string]string{"takeover:acquire:INSERT": "own lease length"},
	})
}
