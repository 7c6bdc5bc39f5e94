package engine_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/engine"
	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/search/seedfile"
	"github.com/locksim/locksim/internal/testkit/recipetest"
	"github.com/locksim/locksim/sim"
)

func TestAShortRejectStrikesOneRequest(t *testing.T) {
	c := replayWithFaults(t, rowLock(t), sim.Schedule{}, sim.Fault{Kind: sim.Reject, Client: "A", At: "release", For: 100 * time.Microsecond})
	fault := firstOp(t, c, "A", history.Fault)
	assert.Equal(t, "sqlite rejected A's request with SQLITE_BUSY", fault.Text)
	assert.Equal(t, fault.Call, fault.Return)
	assert.Contains(t, firstOp(t, c, "A", history.Release).Error, "database is locked")
	assertHandedOver(t, c, 0.3)
}

func TestALongRejectKeepsAReleaseFromTheServerAndSparesOtherNodes(t *testing.T) {
	c := replayWithFaults(t, rowLock(t), sim.Schedule{}, sim.Fault{Kind: sim.Reject, Client: "A", At: "release", For: 45 * time.Second})
	assertNear(t, 45.2, firstOp(t, c, "A", history.Fault).Return)
	assertHandedOver(t, c, 30)
	assertNothingBroke(t, c)
}

func TestRejectedRenewalsLoseTheLease(t *testing.T) {
	c := replayWithFaults(t, rowLock(t), sim.Schedule{},
		sim.Fault{Kind: sim.Overrun, Client: "A", For: 45 * time.Second},
		sim.Fault{Kind: sim.Reject, Client: "A", At: "renew", Mode: schedule.ReadOnly, For: time.Minute})
	assertNear(t, 30, firstOp(t, c, "A", history.Stop).Call)
	assertNothingBroke(t, c)
}

func assertNothingBroke(t *testing.T, c search.Case) {
	t.Helper()
	for property, verdict := range c.Check.Verdicts {
		assert.NotEqual(t, checker.Broken, verdict, property)
	}
}

func TestARejectIsRecordedFromItsFirstError(t *testing.T) {
	// B only reads until A has released the lock.
	c := replayWithFaults(t, rowLock(t), sim.Schedule{Work: 5 * time.Second},
		sim.Fault{Kind: sim.Reject, Client: "B", Mode: schedule.ReadOnly, For: 10 * time.Second})
	fault := firstOp(t, c, "B", history.Fault)
	assert.Greater(t, fault.Call, 5*time.Second)
	assertNear(t, 10, fault.Return)
}

func TestARejectThatNoServerSaysNoToDoesNotFire(t *testing.T) {
	for name, row := range map[string]struct {
		fault sim.Fault
		want  engine.FaultStatus
	}{
		"a read passes":         {sim.Fault{Mode: schedule.ReadOnly, For: time.Microsecond}, engine.Unfired},
		"it lacks the mode":     {sim.Fault{Mode: schedule.OutOfMemory}, engine.NotApplicable},
		"the built-in resource": {sim.Fault{At: "write"}, engine.NotApplicable},
	} {
		row.fault.Kind, row.fault.Client = sim.Reject, "A"
		c := recipetest.Replay(t, rowLock(t), seedfile.File{Schedule: sim.Schedule{Faults: []sim.Fault{row.fault}}})
		require.Equal(t, []engine.FaultStatus{row.want}, c.Statuses, name)
		assert.False(t, slices.ContainsFunc(c.History.Ops, func(op history.Op) bool { return op.Kind == history.Fault }), name)
	}
}
