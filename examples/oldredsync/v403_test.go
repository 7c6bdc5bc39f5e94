//go:build redsync403

package oldredsync_test

import (
	"slices"
	"testing"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/examples/internal/expect"
	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/sim"
)

// In v4.0.3 Extend returns true whoever holds the key.
func TestExtend(t *testing.T) { expect.Broken(t, protocol, "TestExtend/lease-pause", checker.Lease) }

// The search has the default faults and promises. It is told only to go on past the
// late clean-up, which this release shares with the newest.
func TestHunt(t *testing.T) {
	bug := expect.Bug{Property: checker.Lease, Symptom: extendsALostLock}
	expect.Hunt(t, protocol, bug, 1000, sim.Accept("lease:delay", "lease:crash+delay"))
}

// extendsALostLock looks for a renewal that succeeded after the lock had gone to another client.
func extendsALostLock(ops []history.Op) bool {
	grants := expect.Grants(ops)
	for _, renew := range ops {
		if renew.Kind != history.Renew || renew.Outcome != history.OK {
			continue
		}
		own := grants[slices.IndexFunc(grants, func(g history.Op) bool { return g.Grant == renew.Grant })]
		for _, other := range grants {
			if other.Lock == own.Lock && own.Return < other.Return && other.Return < renew.Return {
				return true
			}
		}
	}
	return false
}
