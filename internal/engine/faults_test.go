package engine_test

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/engine"
	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/schedule/workload"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/search/seedfile"
	"github.com/locksim/locksim/internal/testkit/recipetest"
	_ "github.com/locksim/locksim/protocols/db"
	"github.com/locksim/locksim/sim"
)

func rowLock(t *testing.T) sim.Protocol { return recipetest.Named(t, "sqlite-row").Protocol }

// replayWithFaults runs the plain schedule with faults, each of which must fire.
func replayWithFaults(t *testing.T, p sim.Protocol, s sim.Schedule, faults ...sim.Fault) search.Case {
	t.Helper()
	s.Faults = faults
	c := recipetest.Replay(t, p, seedfile.File{Schedule: s})
	require.NotContains(t, c.Statuses, engine.Unfired)
	return c
}

// firstOp returns a client's first op of a kind.
func firstOp(t *testing.T, c search.Case, client string, kind history.Kind) history.Op {
	t.Helper()
	i := slices.IndexFunc(c.History.Ops, func(op history.Op) bool { return op.Client == client && op.Kind == kind })
	require.GreaterOrEqual(t, i, 0, "%s has no %s", client, kind)
	return c.History.Ops[i]
}

func assertNear(t *testing.T, seconds float64, got time.Duration) {
	t.Helper()
	assert.InDelta(t, seconds, got.Seconds(), 0.05)
}

// assertHandedOver checks when B was let in, allowing for its polling.
func assertHandedOver(t *testing.T, c search.Case, seconds float64) {
	t.Helper()
	assert.InDelta(t, seconds+0.65, firstOp(t, c, "B", history.Acquire).Return.Seconds(), 0.66)
}

func TestAPauseBeforeTheWriteLosesAnUpdate(t *testing.T) {
	c := replayWithFaults(t, rowLock(t), sim.Schedule{},
		sim.Fault{Kind: sim.Pause, Client: "A", At: "before-write", For: 45 * time.Second})
	assertNear(t, 45.2, firstOp(t, c, "A", history.Write).Call)
	assertHandedOver(t, c, 30)
	assert.Equal(t, map[checker.Property]checker.Verdict{
		"exclusion": "broken", "lease": "ok", "token": "n/a", "data": "broken", "notice": "n/a", "retention": "n/a",
		"handover": "ok", "progress": "ok", "deadline": "ok",
	}, c.Check.Verdicts)
}

func TestAWorkerThatWakesBeforeItsLastLookDoesNotWrite(t *testing.T) {
	c := replayWithFaults(t, rowLock(t), sim.Schedule{}, sim.Fault{Kind: sim.Pause, Client: "A", At: "work", For: 45 * time.Second})
	assertNear(t, 45, firstOp(t, c, "A", history.Stop).Call) // not at 30s, when it was paused
	assert.Equal(t, checker.OK, c.Check.Verdicts[checker.Data])
	assert.Equal(t, checker.Broken, c.Check.Verdicts[checker.Exclusion])
}

func TestAPauseAtAMessageHoldsThatMessage(t *testing.T) {
	c := replayWithFaults(t, rowLock(t), sim.Schedule{},
		sim.Fault{Kind: sim.Pause, Client: "A", At: "release", Message: 1, For: 7 * time.Second})
	release := firstOp(t, c, "A", history.Release)
	assertNear(t, 7, release.Return-release.Call)
	assertHandedOver(t, c, 7.2)
}

func TestAStaleRequestLandsAtItsSendersNextGrant(t *testing.T) {
	stale := sim.Fault{Kind: sim.Delay, Mode: "stale", Client: "A", At: "release", For: 100 * time.Second}
	c := replayWithFaults(t, rowLock(t), sim.Schedule{Clients: 1, Rounds: 2}, stale)
	grants := slices.DeleteFunc(slices.Clone(c.History.Ops), func(op history.Op) bool {
		return op.Client != "A" || op.Kind != history.Acquire || op.Outcome != history.OK
	})
	require.Len(t, grants, 2)
	assertNear(t, grants[1].Return.Seconds(), firstOp(t, c, "A", history.Fault).Return)

	neverAgain := replayWithFaults(t, rowLock(t), sim.Schedule{Clients: 1}, stale)
	assertNear(t, 100.2, firstOp(t, neverAgain, "A", history.Fault).Return)
}

func TestAnOverrunIsRenewedThroughOrGivenUp(t *testing.T) {
	overrun := sim.Fault{Kind: sim.Overrun, Client: "A", For: 45 * time.Second}
	renewing := replayWithFaults(t, rowLock(t), sim.Schedule{}, overrun)
	assertNear(t, 10, firstOp(t, renewing, "A", history.Renew).Call)
	assertNear(t, 45, firstOp(t, renewing, "A", history.Write).Call)
	assertNear(t, 30, firstOp(t, replayWithFaults(t, rowLock(t), sim.Schedule{NoRenew: true}, overrun), "A", history.Stop).Call)
}

func TestWorkThatFillsTheLeaseCountsAsAnOverrun(t *testing.T) {
	assert.Contains(t, replayWithFaults(t, rowLock(t), sim.Schedule{Work: 40 * time.Second}).Fired, sim.Overrun)
}

func TestACrashedHolderStopsAndNeverReleases(t *testing.T) {
	c := replayWithFaults(t, rowLock(t), sim.Schedule{}, sim.Fault{Kind: sim.Crash, Client: "A", At: "work"})
	assert.Equal(t, "it crashed", firstOp(t, c, "A", history.Stop).Text)
	assertHandedOver(t, c, 30)
	assert.Empty(t, c.Check.Findings)
	assert.Empty(t, c.Warnings)
}

func TestSkewMovesOnlyTheNodesWallClock(t *testing.T) {
	p, ahead := rowLock(t), map[string]time.Duration{}
	open := p.Open
	var mu sync.Mutex // A and B wake in the same instant
	p.Open = func(n *sim.Node) (sim.Lock, error) {
		time.Sleep(2 * time.Second)
		mu.Lock()
		ahead[n.Name()] = time.Until(n.Now())
		mu.Unlock()
		return open(n)
	}
	replayWithFaults(t, p, sim.Schedule{}, sim.Fault{Kind: sim.Skew, Client: "A", By: -10 * time.Second, Drift: 0.5})
	assert.Equal(t, map[string]time.Duration{"A": -9 * time.Second, "B": 0, "probe": 0}, ahead)
}

func TestAForwardJumpEndsALeaseEarly(t *testing.T) {
	c := replayWithFaults(t, rowLock(t), sim.Schedule{}, sim.Fault{Kind: sim.Jump, Client: "A", At: "work", By: time.Minute})
	assert.Equal(t, checker.Broken, c.Check.Verdicts[checker.Lease])
}

func TestABackwardJumpIsAllowedForInProgress(t *testing.T) {
	c := replayWithFaults(t, rowLock(t), sim.Schedule{Patience: time.Second, OnError: "idle"},
		sim.Fault{Kind: sim.Jump, Client: "A", At: "work", By: -5 * time.Minute}, sim.Fault{Kind: sim.Crash, Client: "A", At: "work"})
	probe := firstOp(t, c, "probe", history.Probe)
	assertNear(t, 4*30+300, probe.Until-probe.Call)
	assert.Equal(t, checker.OK, c.Check.Verdicts[checker.Progress])
}

func TestADelayedWriteLandsAfterItsSenderHasGivenUp(t *testing.T) {
	c := replayWithFaults(t, rowLock(t), sim.Schedule{}, sim.Fault{Kind: sim.Delay, Client: "A", At: "write", For: 20 * time.Second})
	write := firstOp(t, c, "A", history.Write)
	assert.Equal(t, history.Unknown, write.Outcome)
	assertNear(t, 15.2, write.Return)
	assert.Equal(t, write.Value, firstOp(t, c, "probe", history.Read).Value)
	assert.Equal(t, checker.Broken, c.Check.Verdicts[checker.Data])
}

func TestAResetLosesTheRequestOrOnlyItsReply(t *testing.T) {
	for mode, applied := range map[schedule.Mode]bool{"request": false, "reply": true} {
		c := replayWithFaults(t, rowLock(t), sim.Schedule{}, sim.Fault{Kind: sim.Reset, Client: "A", At: "write", Mode: mode})
		write := firstOp(t, c, "A", history.Write)
		assert.Equal(t, history.Unknown, write.Outcome)
		assert.Equal(t, applied, firstOp(t, c, "B", history.Read).Value == write.Value, mode)
	}
}

func TestAHeldRequestOutlivesTheResetOfItsConnection(t *testing.T) {
	c := replayWithFaults(t, rowLock(t), sim.Schedule{},
		sim.Fault{Kind: sim.Delay, Client: "A", At: "write", For: 5 * time.Second},
		sim.Fault{Kind: sim.Reset, Client: "A", At: "write", After: time.Second, Mode: "now"})
	write := firstOp(t, c, "A", history.Write)
	assertNear(t, 1.2, write.Return)
	assert.Equal(t, write.Value, firstOp(t, c, "probe", history.Read).Value)
}

func TestAPartitionDropsOneWayOrBothUntilTheNextResend(t *testing.T) {
	for mode, freed := range map[schedule.Mode]float64{"both": 6.86, "request": 6.86, "reply": 0.2} {
		c := replayWithFaults(t, rowLock(t), sim.Schedule{},
			sim.Fault{Kind: sim.Partition, Client: "A", At: "release", For: 5 * time.Second, Mode: mode})
		assertNear(t, 6.86, firstOp(t, c, "A", history.Release).Return)
		assertHandedOver(t, c, freed)
	}
}

func TestARefusingLinkFailsCallsAtOnce(t *testing.T) {
	c := replayWithFaults(t, rowLock(t), sim.Schedule{},
		sim.Fault{Kind: sim.Partition, Client: "A", At: "start", For: 5 * time.Second, Mode: "refuse"})
	acquire := firstOp(t, c, "A", history.Acquire)
	assertNear(t, 0, acquire.Return)
	assert.Contains(t, acquire.Error, "refused")
}

func TestACancelEndsTheWaitersContext(t *testing.T) {
	c := replayWithFaults(t, rowLock(t), sim.Schedule{Work: 5 * time.Second},
		sim.Fault{Kind: sim.Cancel, Client: "B", After: time.Second})
	acquire := firstOp(t, c, "B", history.Acquire)
	assertNear(t, 1.07, acquire.Return)
	assertNear(t, 1.07, acquire.Deadline)
}

func TestAStallHoldsEveryClient(t *testing.T) {
	c := replayWithFaults(t, rowLock(t), sim.Schedule{}, sim.Fault{Kind: sim.Stall, For: 9 * time.Second})
	assertNear(t, 9, firstOp(t, c, "A", history.Acquire).Return)
}

func TestAFaultThatMissesOrCannotApplyIsNotCounted(t *testing.T) {
	c := recipetest.Replay(t, rowLock(t), seedfile.File{Schedule: sim.Schedule{Faults: []sim.Fault{
		{Kind: sim.Reset, Client: "A", At: "release", Message: 9}, {Kind: sim.Failover},
	}}})
	assert.Equal(t, []engine.FaultStatus{engine.Unfired, engine.NotApplicable}, c.Statuses)
	assert.Empty(t, c.Fired)
}

func TestEachWorkloadLosesAnUpdateOnlyUnfenced(t *testing.T) {
	damage := map[string]string{
		"counter":   "2 orders taken, 1 counted",
		"inventory": "2 sold, 1 in stock",
		"transfer":  "$50 vanished: the transfers come to $1013, and the balance is $963",
		"upload":    "B's section 1 was saved, and is missing from index.xml",
	}
	pause := sim.Fault{Kind: sim.Pause, Client: "A"}
	for _, name := range workload.Names() {
		plain := replayWithFaults(t, rowLock(t), sim.Schedule{Workload: name}, pause)
		assert.Equal(t, checker.Broken, plain.Check.Verdicts[checker.Data], name)
		assert.Equal(t, damage[name], plain.History.Damage)
		fenced := replayWithFaults(t, recipetest.Named(t, "sqlite-row-fenced").Protocol, sim.Schedule{Workload: name}, pause)
		assert.Equal(t, checker.OK, fenced.Check.Verdicts[checker.Data], name)
		assert.Empty(t, fenced.History.Damage)
	}
}

func TestStampsStrictlyRise(t *testing.T) {
	seen := map[time.Duration]bool{}
	for _, op := range replayWithFaults(t, rowLock(t), sim.Schedule{Clients: 4, Rounds: 3, Together: true}).History.Ops {
		for _, stamp := range []time.Duration{op.Call, op.Return} {
			require.False(t, seen[stamp], "%+v", op)
			seen[stamp] = true
		}
	}
}

func TestAnAcquiresContextLivesWithoutADeadlineUntilReleaseReturns(t *testing.T) {
	var ended atomic.Int32
	p := altered(t, func(_ *sim.Node, inner sim.Lock) sim.Lock {
		var mine context.Context
		return calls{
			acquire: func(ctx context.Context) (sim.Grant, error) {
				_, timed := ctx.Deadline()
				assert.True(t, timed)
				mine = ctx
				return inner.Acquire(ctx)
			},
			release: func(ctx context.Context) error {
				_, timed := mine.Deadline()
				assert.False(t, timed || mine.Err() != nil)
				context.AfterFunc(mine, func() { ended.Add(1) })
				return inner.Release(ctx)
			},
		}
	})
	replayWithFaults(t, p, sim.Schedule{Clients: 1, Patience: time.Second, Work: 5 * time.Second})
	assert.EqualValues(t, 2, ended.Load())
}
