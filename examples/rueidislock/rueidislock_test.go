package rueidislock_test

import (
	"testing"

	"github.com/redis/rueidis/rueidislock"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/examples/internal/expect"
	"github.com/locksim/locksim/sim"
)

// A renewal that hangs is given up only when the lease that it asked for would have ended,
// which is half a TTL after the lease that the holder has. So notice is promised only
// under the faults that cannot hold a renewal up.
var noticeUnder = []sim.FaultKind{sim.Pause, sim.Overrun, sim.Crash, sim.Skew, sim.Reset, sim.Cancel}

func TestAHolderThatIsCutOffIsToldLate(t *testing.T) {
	expect.Broken(t, protocol(rueidislock.Locker.TryWithContext), "cut-off", checker.Notice)
}

// With TryWithContext the worker does the waiting, and the lock keeps every other default promise.
func TestHoldTiedToContext(t *testing.T) {
	p := protocol(rueidislock.Locker.TryWithContext)
	p.Promises = sim.Promises{checker.Notice: noticeUnder}
	sim.Check(t, p, sim.Seed(1), sim.Cases(20))
	expect.Exact(t, p, "TestHoldTiedToContext/short-deadline")
}

// After a try that timed out, WithContext waits for news of a key that nobody holds.
func TestAWaiterSleepsAfterASlowTry(t *testing.T) {
	expect.Broken(t, protocol(rueidislock.Locker.WithContext), "slow-try", checker.Handover)
	expect.Kept(t, protocol(rueidislock.Locker.TryWithContext), "slow-try", checker.Handover)
}

// WithContext does not keep progress, because of a race in rueidis v1.0.80. A failed
// try starts a goroutine, and then counts its failure. If the goroutine runs between
// the two, it drops the waiter's subscription, and the waiter sleeps through the release.
//
// Only Go's scheduler orders those two steps, so no schedule can show the break or rule
// it out, and this test would fail on rare runs if it promised progress, or handover,
// whose default follows it. The other promises do not depend on the race.
func TestWaitingInTheLibrary(t *testing.T) {
	p := protocol(rueidislock.Locker.WithContext)
	p.Promises = sim.Promises{checker.Notice: noticeUnder, checker.Progress: nil}
	sim.Check(t, p, sim.Seed(1), sim.Cases(20))
	expect.Kept(t, p, "TestHoldTiedToContext/short-deadline", checker.Lease)
}
