package rueidislock_test

import (
	"slices"
	"testing"

	"github.com/redis/rueidis/rueidislock"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/examples/internal/expect"
	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/sim"
)

var (
	trying  = protocol(rueidislock.Locker.TryWithContext)
	waiting = protocol(rueidislock.Locker.WithContext)
)

// The ids under which a search reports each known bug.
var (
	toldLate   = []string{"notice:overrun+partition", "notice:overrun+delay", "notice:pause+overrun+delay"}
	wrongClock = []string{"lease:skew", "lease:overrun+skew", "handover:skew"}
	slowTry    = []string{"handover:pause", "handover:delay", "handover:partition"}
	waiterRace = []string{"handover:none", "handover:overrun", "handover:cancel"}
)

func accept(bugs ...[]string) sim.Option { return sim.Accept(slices.Concat(bugs...)...) }

// With TryWithContext the worker does the waiting, so only a holder's bugs are left.
func TestHoldTiedToContext(t *testing.T) {
	sim.Check(t, trying, sim.Seed(1), sim.Cases(10), accept(toldLate, wrongClock))
	expect.Exact(t, trying, "TestHoldTiedToContext/short-deadline")
}

func TestWaitingInTheLibrary(t *testing.T) {
	sim.Check(t, waiting, sim.Seed(1), sim.Cases(10), accept(toldLate, wrongClock, slowTry, waiterRace))
	expect.Kept(t, waiting, "TestHoldTiedToContext/short-deadline", checker.Lease)
}

// A renewal that hangs is given up only when the lease that it asked for would have ended,
// which is half a TTL after the lease that the holder has.
func TestAHolderThatIsCutOffIsToldLate(t *testing.T) {
	expect.Broken(t, trying, "cut-off", checker.Notice)
}

// The key expires at a time of day that the client works out from its own clock.
func TestASlowClockShortensTheLease(t *testing.T) {
	expect.Broken(t, trying, "slow-clock", checker.Lease)
}

// After a try that timed out, WithContext waits for news of a key that nobody holds.
func TestAWaiterSleepsAfterASlowTry(t *testing.T) {
	expect.Broken(t, waiting, "slow-try", checker.Handover)
	expect.Kept(t, trying, "slow-try", checker.Handover)
}

// A failed try starts a goroutine, and then counts its failure. If the goroutine runs between
// the two, it drops the waiter's subscription, and the waiter sleeps through the release.
// The schedule's seed orders the goroutines, so every replay gives the same history.
func TestAWaiterStopsListening(t *testing.T) {
	for range 20 {
		expect.Broken(t, waiting, "waiter-race", checker.Handover)
	}
	expect.Kept(t, trying, "waiter-race", checker.Handover)
}

// The search has the default faults and promises, and no pattern for this race.
func TestHunt(t *testing.T) {
	bug := expect.Bug{Property: checker.Handover, Symptom: noTryIsHeldUp, Control: &trying}
	expect.Hunt(t, waiting, bug, 300, accept(toldLate, wrongClock, slowTry))
}

// noTryIsHeldUp tells the race from the waiter that sleeps after a slow try.
func noTryIsHeldUp(ops []history.Op) bool {
	return !slices.ContainsFunc(ops, func(op history.Op) bool {
		return op.Fault == history.FaultPause || op.Fault == history.FaultDelay || op.Fault == history.FaultPartition
	})
}

func TestRepeatable(t *testing.T) { expect.Repeatable(t, waiting) }
