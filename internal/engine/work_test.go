package engine_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/sim"
)

// opsOf returns a client's ops of one kind and outcome.
func opsOf(c search.Case, client string, kind history.Kind, outcome history.Outcome) []history.Op {
	return slices.DeleteFunc(slices.Clone(c.History.Ops), func(op history.Op) bool {
		return op.Client != client || op.Kind != kind || op.Outcome != outcome
	})
}

// signalling is the row lock, with no Until and no renewals. Its Lost closes, and its
// Valid turns false, at given times into a hold. Zero leaves a signal out.
func signalling(t *testing.T, lostAt, invalidAt time.Duration) sim.Protocol {
	return acquiring(t, func(ctx context.Context, inner sim.Lock) (sim.Grant, error) {
		_, err := inner.Acquire(ctx)
		var grant sim.Grant
		if lostAt != 0 {
			lost := make(chan struct{})
			time.AfterFunc(lostAt, func() { close(lost) })
			grant.Lost = lost
		}
		if invalidAt != 0 {
			granted := time.Now()
			grant.Valid = func() bool { return time.Since(granted) < invalidAt }
		}
		return grant, err
	})
}

func TestEachSignalMustReportALoss(t *testing.T) {
	const soon, late = 29 * time.Second, 40 * time.Second
	for _, c := range []struct {
		lostAt, invalidAt time.Duration
		want              checker.Verdict
	}{
		{0, 0, checker.NotApplicable},
		{soon, 0, checker.OK}, {late, 0, checker.Broken},
		{0, soon, checker.OK}, {0, late, checker.Broken},
		{soon, soon, checker.OK}, {soon, late, checker.Broken}, {late, soon, checker.Broken},
	} {
		run := replayWithFaults(t, signalling(t, c.lostAt, c.invalidAt), sim.Schedule{}, longWork)
		assert.Equal(t, c.want, run.Check.Verdicts[checker.Notice], "%+v", c)
		assert.Equal(t, c.want == checker.NotApplicable, len(opsOf(run, "A", history.Write, history.OK)) > 0, "%+v", c)
	}
}

func TestAPausedHolderIsToldNothingUntilItWakes(t *testing.T) {
	pause := sim.Fault{Kind: sim.Pause, Client: "A", At: "work", After: 5 * time.Second, For: 45 * time.Second}
	c := replayWithFaults(t, signalling(t, 40*time.Second, 0), sim.Schedule{Work: 10 * time.Second}, pause)
	assert.Equal(t, checker.OK, c.Check.Verdicts[checker.Notice])
	assertNear(t, 5, opsOf(c, "A", history.Check, history.OK)[0].Call)
	assertNear(t, 50, opsOf(c, "A", history.Check, history.No)[0].Call)
}

func TestAWorkerThatLingersReleasesOnlyWhenItsWorkIsDone(t *testing.T) {
	for linger, released := range map[bool]float64{false: 30, true: 75} {
		c := replayWithFaults(t, rowLock(t), sim.Schedule{NoRenew: true, Linger: linger}, longWork)
		assertNear(t, 30, firstOp(t, c, "A", history.Stop).Call)
		assertNear(t, released, firstOp(t, c, "A", history.Release).Call)
		assert.Empty(t, opsOf(c, "A", history.Write, history.OK))
	}
}

// counted re-enters with no word to the server.
type counted struct {
	sim.RenewableLock
	inner int
}

func (l *counted) Reenter(context.Context) (sim.Grant, error) {
	l.inner++
	return sim.Grant{}, nil
}

func (l *counted) Release(ctx context.Context) error {
	if l.inner > 0 {
		l.inner--
		return nil
	}
	return l.RenewableLock.Release(ctx)
}

func TestAHolderThatWakesMakesTheCallOfItsPolicy(t *testing.T) {
	p := altered(t, func(_ *sim.Node, inner sim.Lock) sim.Lock { return &counted{RenewableLock: inner.(sim.RenewableLock)} })
	pause := sim.Fault{Kind: sim.Pause, Client: "A", At: "work", After: time.Second, For: 45 * time.Second}
	for policy, want := range map[schedule.WakePolicy]struct {
		refusedRenewals, grants int
		lease                   checker.Verdict
	}{"check": {0, 1, checker.OK}, "renew": {1, 1, checker.OK}, "reenter": {0, 2, checker.Broken}} {
		c := replayWithFaults(t, p, sim.Schedule{Work: 3 * time.Second, NoRenew: true, OnWake: policy}, pause)
		assert.Len(t, opsOf(c, "A", history.Renew, history.No), want.refusedRenewals, policy)
		assert.Len(t, opsOf(c, "A", history.Acquire, history.OK), want.grants, policy)
		assert.Equal(t, want.lease, c.Check.Verdicts[checker.Lease], policy)
	}
}

func TestACancelDuringTheWorkEndsTheAcquiresContextAndNotTheReleases(t *testing.T) {
	cancel := sim.Fault{Kind: sim.Cancel, Client: "A", At: "work", After: time.Second}
	for useRequest, want := range map[bool]checker.Verdict{false: checker.OK, true: checker.Broken} {
		p := altered(t, func(_ *sim.Node, inner sim.Lock) sim.Lock {
			var request context.Context
			return calls{
				func(ctx context.Context) (sim.Grant, error) {
					request = ctx
					return inner.Acquire(ctx)
				},
				func(ctx context.Context) error {
					if useRequest && request.Err() != nil {
						return request.Err()
					}
					return inner.Release(ctx)
				},
			}
		})
		c := replayWithFaults(t, p, sim.Schedule{Work: 5 * time.Second}, cancel)
		assertNear(t, 1, firstOp(t, c, "A", history.Release).Call)
		assert.Empty(t, opsOf(c, "A", history.Write, history.OK))
		assert.Equal(t, want, c.Check.Verdicts[checker.Handover])
	}
}

func TestReleaseIsNotRepeatedIfTheProtocolForbidsIt(t *testing.T) {
	for once, want := range map[bool]int{false: 3, true: 1} {
		p := altered(t, func(_ *sim.Node, inner sim.Lock) sim.Lock {
			return calls{inner.Acquire, func(ctx context.Context) error {
				_ = inner.Release(ctx)
				return errors.New("no answer")
			}}
		})
		p.ReleaseOnce = once
		assert.Len(t, opsOf(replayWithFaults(t, p, sim.Schedule{}), "A", history.Release, history.Unknown), want)
	}
}

func TestEachNodeHasItsOwnTTLUnlessOneIsPinned(t *testing.T) {
	s := sim.Schedule{TTLs: []time.Duration{10 * time.Second, 30 * time.Second}}
	crash := sim.Fault{Kind: sim.Crash, Client: "A"}
	c := replayWithFaults(t, rowLock(t), s, crash)
	assertHandedOver(t, c, 10)
	assert.Equal(t, 30*time.Second, firstOp(t, c, "B", history.Acquire).TTL)

	pinned := rowLock(t)
	pinned.TTL = 20 * time.Second
	assertHandedOver(t, replayWithFaults(t, pinned, s, crash), 20)
}

func TestALockThatRefusesANameIsNotBroken(t *testing.T) {
	nested := func(n *sim.Node) bool { return strings.Contains(n.LockName(), "/") }
	failing := func(err error) sim.Protocol {
		return altered(t, func(n *sim.Node, inner sim.Lock) sim.Lock {
			if !nested(n) {
				return inner
			}
			return calls{func(context.Context) (sim.Grant, error) { return sim.Grant{}, err }, inner.Release}
		})
	}
	inOpen := rowLock(t)
	open := inOpen.Open
	inOpen.Open = func(n *sim.Node) (sim.Lock, error) {
		if nested(n) {
			return nil, errors.New("bad name")
		}
		return open(n)
	}
	s := sim.Schedule{Locks: []string{"a", "a/b"}, Rounds: 2}
	for _, p := range []sim.Protocol{inOpen, failing(errors.New("bad name"))} {
		c := replayWithFaults(t, p, s, sim.Fault{Kind: sim.Reset, Client: "A"})
		assert.Empty(t, c.Check.Findings)
		assert.Equal(t, []string{`the lock refuses the name "a/b", so it was left out`}, c.Warnings)
		require.Len(t, opsOf(c, "B", history.Acquire, history.OK), 2)
	}
	busy := replayWithFaults(t, failing(sim.ErrBusy), s)
	assert.Equal(t, checker.Broken, busy.Check.Verdicts[checker.Handover], "a name that is always busy is not refused")
}
