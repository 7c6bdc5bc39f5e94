// Package checker turns a history into a verdict on each of nine properties,
// and explains every break.
package checker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/check/decide"
	"github.com/locksim/locksim/internal/holds"
)

// Options adjust a check. The zero value is ready to use.
//
// The limits bound porcupine's searches. They read no clock, so a history gets
// the same verdicts on any machine.
type Options struct {
	// VerdictsOnly skips witnesses and stories. A Finding still has its
	// Property, Lock, OtherLocks, Acquires, Op, Joint and Cycle.
	VerdictsOnly bool
	// FactsOnly keeps each story to what the history shows. It makes no guess at what
	// the server did, and names no Culprit. It is for a caller that can see the server.
	FactsOnly bool
	// MaxSteps is the most steps that the search may take for one property. The
	// default is a million, and 20 more for each operation.
	MaxSteps int64
	// MaxMemory is about the most bytes that the search may keep. The default is 256 MiB.
	MaxMemory int64
}

// ErrDisagreement is a bug in locksim: its two ways of deciding a property gave
// different answers, so neither can be trusted.
var ErrDisagreement = errors.New("internal error: porcupine and the sweep disagree")

// Check decides every property of h. A property that is undecided when ctx ends,
// or when a limit is met, is Unknown. An error means that h is malformed, or is
// an [ErrDisagreement].
func Check(ctx context.Context, h history.History, opts Options) (Result, error) {
	if err := h.Validate(); err != nil {
		return Result{}, err
	}
	l := holds.New(h.Ops)
	budget := decide.Budget{
		Steps:  cmp.Or(opts.MaxSteps, 1_000_000+20*int64(len(h.Ops))),
		Memory: cmp.Or(opts.MaxMemory, 256<<20),
	}
	c := check{
		answers: map[Property]answer{}, broken: map[Property][]string{},
		lease: budget, joint: budget, data: budget, deadlines: decide.Deadlines(l), deadlocks: decide.Deadlocks(l),
	}
	for n, whole := range decide.Wholes(l, budget) {
		c.decideLock(ctx, l.Locks[n], whole)
	}
	return c.conclude(h, opts)
}

// A check is a Check under way.
type check struct {
	Result
	// answers has the worst answer so far for each property, and broken the
	// names of the locks that broke it.
	answers              map[Property]answer
	broken               map[Property][]string
	lease, joint, data   decide.Budget
	deadlines, deadlocks map[string]decide.Answer
}

type answer struct {
	decide.Answer
	lock *holds.Lock
}

func (c *check) decideLock(ctx context.Context, l *holds.Lock, whole decide.Whole) {
	grants, checkable := countGrants(l)
	c.Grants += grants
	c.Checkable += checkable
	leases := decide.NewLeases(ctx, l)
	c.decide(ctx, Exclusion, l, func() decide.Answer { return whole.Exclusion(ctx, decide.Exclusion(ctx, l)) })
	lease := c.decide(ctx, Lease, l, func() decide.Answer {
		a := whole.Lease(ctx, leases, leases.Alone(ctx, &c.lease))
		switch {
		case a.Status > decide.Holds:
		case grants > 0 && checkable == 0:
			a.Status = decide.Lapsed
		case l.Untried():
			a.Status = decide.Nothing
		}
		return a
	})
	c.decide(ctx, Token, l, func() decide.Answer {
		alone := whole.Token(ctx, decide.Token(ctx, l))
		switch {
		case alone.Status != decide.Holds || lease >= decide.Broken || l.IsSemaphore():
			return alone
		case lease == decide.Undecided:
			return decide.Answer{Status: decide.Undecided}
		}
		joint := whole.Joint(ctx, leases, leases.Joint(ctx, &c.joint))
		joint.Porcupine = joint.Porcupine && alone.Porcupine
		return joint
	})
	c.decide(ctx, Data, l, func() decide.Answer { return whole.Data(ctx, decide.Data(ctx, &c.data, l)) })
	c.decide(ctx, Notice, l, func() decide.Answer { return whole.Notice(ctx, decide.Tenures(l, l.NoticeTenures())) })
	c.decide(ctx, Retention, l, func() decide.Answer { return whole.Retention(ctx, decide.Tenures(l, l.RetentionTenures())) })
	c.decide(ctx, Handover, l, func() decide.Answer { return decide.Handover(l) })
	c.decide(ctx, Progress, l, func() decide.Answer { return decide.Progress(l, c.deadlocks[l.Name]) })
	c.decide(ctx, Deadline, l, func() decide.Answer { return c.deadlines[l.Name] })
}

func (c *check) decide(ctx context.Context, p Property, l *holds.Lock, method func() decide.Answer) decide.Status {
	a := decide.Answer{Status: decide.Undecided}
	if ctx.Err() == nil {
		a = method()
	}
	if outranks(a, c.answers[p].Answer) {
		c.answers[p] = answer{a, l}
	}
	if a.Status == decide.Broken {
		c.broken[p] = append(c.broken[p], l.Name)
	}
	decided := a.Status == decide.Holds || a.Status == decide.Broken
	hasModel := p != Handover && p != Progress && p != Deadline
	switch {
	case decided && a.Porcupine:
		c.DecidedBy.Porcupine++
	case decided && hasModel:
		c.DecidedBy.Sweep++
	}
	return a.Status
}

// outranks prefers the earlier of two breaks, but a joint one last, since a
// caller may excuse it.
func outranks(a, b decide.Answer) bool {
	switch {
	case a.Status != b.Status:
		return a.Status > b.Status
	case a.Joint != b.Joint:
		return b.Joint
	}
	return a.At < b.At
}

// conclude turns the worst answers into verdicts.
func (c *check) conclude(h history.History, opts Options) (Result, error) {
	r := c.Result
	r.Verdicts, r.Doubts = map[Property]Verdict{}, map[Property]Doubt{}
	for _, p := range Properties() {
		a := c.answers[p]
		switch a.Status {
		case decide.Nothing:
			r.Verdicts[p] = NotApplicable
		case decide.Holds:
			r.Verdicts[p] = OK
		case decide.Lapsed:
			r.Verdicts[p], r.Doubts[p] = Unknown, Lapsed
		case decide.Undecided:
			r.Verdicts[p], r.Doubts[p] = Unknown, Limit
		case decide.Broken:
			r.Verdicts[p] = Broken
			f := a.finding(p, h, opts)
			if len(c.broken[p]) > 1 {
				f.OtherLocks = slices.DeleteFunc(c.broken[p], func(name string) bool { return name == f.Lock })
			}
			r.Findings = append(r.Findings, f)
		case decide.Disputed:
			return Result{}, fmt.Errorf("%w about %s of the lock %q. This is a bug in locksim: please report it, with the history",
				ErrDisagreement, p, a.lock.Name)
		}
	}
	return r, nil
}

func countGrants(l *holds.Lock) (grants, checkable int) {
	for n := range l.Holds {
		h := &l.Holds[n]
		if !l.Granted(h) {
			continue
		}
		grants++
		acquire := &l.Ops[h.Acquire]
		renewed := slices.ContainsFunc(h.Later, func(i int) bool { return claimsLease(&l.Ops[i]) })
		if claimsLease(acquire) || renewed {
			checkable++
		}
	}
	return grants, checkable
}

// claimsLease reports whether op won a lease that outlasted the call.
func claimsLease(op *history.Op) bool {
	claims := op.Kind == history.Acquire || op.Kind == history.Renew
	return claims && op.Outcome == history.OK && holds.Claim(op) > op.Return
}
