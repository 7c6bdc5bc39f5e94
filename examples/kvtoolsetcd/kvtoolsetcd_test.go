// Package kvtoolsetcd_test tests kvtools/etcdv3, which has a known bug: a Lock
// that is cancelled reports success.
package kvtoolsetcd_test

import (
	"testing"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/examples/internal/expect"
	"github.com/locksim/locksim/sim"
)

func TestLock(t *testing.T) {
	sim.Check(t, protocol, sim.Seed(1), sim.Cases(10), sim.Accept("lease:cancel"))
}

// Lock returns no channel and no error when its context is cancelled.
func TestACancelledLockReportsSuccess(t *testing.T) {
	expect.Broken(t, protocol, "cancelled-lock", checker.Lease)
}

func TestRepeatable(t *testing.T) { expect.Repeatable(t, protocol) }
