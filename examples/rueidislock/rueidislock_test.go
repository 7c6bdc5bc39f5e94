package rueidislock_test

import (
	"testing"

	"github.com/redis/rueidis/rueidislock"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/examples/internal/expect"
	"github.com/locksim/locksim/sim"
)

var (
	trying  = protocol(rueidislock.Locker.TryWithContext)
	waiting = protocol(rueidislock.Locker.WithContext)
)

// The ids of the known bugs.
const (
	toldLate    = "unnoticed-loss"
	wrongClock  = "client-clock"
	slowTry     = "missed-wakeup:acquire"
	waiterRace  = "ignored-wakeup:acquire"
	earlyDelete = "wrong-delete:background:EVAL"
)

// With TryWithContext the worker does the waiting, so only a holder's bugs are left.
func TestHoldTiedToContext(t *testing.T) {
	sim.Check(t, trying, sim.Seed(1), sim.Cases(10), sim.Accept(toldLate, wrongClock, earlyDelete))
	expect.Exact(t, trying, "TestHoldTiedToContext/short-deadline")
}

func TestKnownBugs(t *testing.T) {
	sim.Check(t, waiting, sim.Seed(1), sim.Cases(10), sim.Accept(toldLate, wrongClock, earlyDelete, slowTry, waiterRace))
	expect.Kept(t, waiting, "TestHoldTiedToContext/short-deadline", checker.Lease)
}

// A renewal that hangs is given up only when the lease that it asked for would have ended,
// which is half a TTL after the lease that the holder has.
func TestAHolderThatIsCutOffIsToldLate(t *testing.T) {
	expect.Broken(t, trying, "cut-off", checker.Notice, "unnoticed-loss")
}

// After an extension that fails, the key is deleted first, and the holder's context is cancelled only when that has been answered.
func TestTheKeyIsDeletedBeforeItsHolderIsTold(t *testing.T) {
	expect.Broken(t, waiting, "rejected-extension", checker.Lease, "wrong-delete:background:EVAL")
}

// The key expires at a time of day that the client works out from its own clock.
func TestASlowClockShortensTheLease(t *testing.T) {
	expect.Broken(t, trying, "slow-clock", checker.Lease, "client-clock")
}

// After a try that timed out, WithContext waits for news of a key that nobody holds.
func TestAWaiterSleepsAfterASlowTry(t *testing.T) {
	expect.Broken(t, waiting, "slow-try", checker.Handover, "missed-wakeup:acquire")
	expect.Kept(t, trying, "slow-try", checker.Handover)
}

// A failed try starts a goroutine, and then counts its failure. If the goroutine runs between
// the two, it drops the waiter's subscription, and the waiter sleeps through the release.
// The schedule's seed orders the goroutines, so every replay gives the same history.
func TestAWaiterStopsListening(t *testing.T) {
	expect.Broken(t, waiting, "waiter-race", checker.Handover, "ignored-wakeup:acquire")
	for range 20 {
		expect.Exact(t, waiting, "waiter-race")
	}
	expect.Kept(t, trying, "waiter-race", checker.Handover)
}

// The search has the default faults and promises.
func TestHunt(t *testing.T) {
	bug := expect.Bug{Property: checker.Handover, Cause: waiterRace, Control: &trying}
	expect.Hunt(t, waiting, bug, sim.Accept(toldLate, wrongClock, earlyDelete, slowTry))
}

// A try that the server rejects is taken for one that found the lock held.
func TestAWaiterSleepsAfterARejectedTry(t *testing.T) {
	expect.Broken(t, waiting, "rejected-try", checker.Handover, slowTry)
}

func TestRepeatable(t *testing.T) { expect.Repeatable(t, waiting) }

func TestBenchmark(t *testing.T) {
	expect.BenchmarkLibraries(t, expect.Known{
		Name: "rueidislock", Protocol: waiting,
		Causes: []string{toldLate, wrongClock, earlyDelete, slowTry, waiterRace},
		Saved:  []string{"cut-off", "slow-clock", "rejected-extension", "slow-try", "waiter-race"},
	})
}
