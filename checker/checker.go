// Package checker turns a history into a verdict on each of six properties,
// and explains every break.
package checker

import (
	"cmp"
	"context"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/decide"
	"github.com/locksim/locksim/internal/ledger"
)

// Options adjust a check. The zero value is ready to use.
//
// Most histories are decided by sorting and sweeping. The limits bound
// porcupine's search of the parts that are not. They read no clock, so a history
// gets the same verdicts on any machine.
type Options struct {
	// VerdictsOnly skips witnesses and stories. A Finding still has its
	// Property, Lock and Joint.
	VerdictsOnly bool
	// MaxSteps is the most steps that the search may take for one property. The
	// default is a million, and 20 more for each operation.
	MaxSteps int64
	// MaxMemory is about the most bytes that the search may keep. The default is 256 MiB.
	MaxMemory int64
}

// Check decides every property of h. It returns an error only for a malformed
// history. A property that is undecided when ctx ends, or when a limit is
// met, is Unknown.
func Check(ctx context.Context, h history.History, opts Options) (Result, error) {
	if err := h.Validate(); err != nil {
		return Result{}, err
	}
	l := ledger.New(h.Ops)
	budget := decide.Budget{
		Steps:  cmp.Or(opts.MaxSteps, 1_000_000+20*int64(len(h.Ops))),
		Memory: cmp.Or(opts.MaxMemory, 256<<20),
	}
	c := check{answers: map[Property]answer{}, lease: budget, joint: budget, data: budget}
	for _, lock := range l.Locks {
		c.decideLock(ctx, lock)
	}
	c.decide(ctx, Deadline, nil, func() decide.Answer { return decide.Deadline(l) })

	r := Result{Verdicts: make(map[Property]Verdict, len(c.answers))}
	r.Grants, r.Checkable = countGrants(l)
	for _, p := range Properties() {
		a := c.answers[p]
		r.Verdicts[p] = verdicts[a.Status]
		if a.Status == decide.Broken {
			r.Findings = append(r.Findings, a.finding(p, h, l, opts))
		}
	}
	return r, nil
}

var verdicts = [...]Verdict{decide.Nothing: NotApplicable, decide.Holds: OK, decide.Undecided: Unknown, decide.Broken: Broken, decide.Disputed: Unknown}

// A check keeps the worst answer so far for each property.
type check struct {
	answers            map[Property]answer
	lease, joint, data decide.Budget
}

type answer struct {
	decide.Answer
	// lock is nil for Deadline, which looks at all of them together.
	lock *ledger.Lock
}

func (c *check) decideLock(ctx context.Context, l *ledger.Lock) {
	leases := decide.NewLeases(ctx, l)
	c.decide(ctx, Exclusion, l, func() decide.Answer { return decide.Exclusion(ctx, l) })
	lease := c.decide(ctx, Lease, l, func() decide.Answer { return leases.Alone(ctx, &c.lease) })
	c.decide(ctx, Token, l, func() decide.Answer {
		alone := decide.Token(ctx, l)
		switch {
		case alone.Status != decide.Holds || lease == decide.Broken:
			return alone
		case lease == decide.Undecided:
			return decide.Answer{Status: decide.Undecided}
		}
		return leases.Joint(ctx, &c.joint)
	})
	c.decide(ctx, Data, l, func() decide.Answer { return decide.Data(ctx, &c.data, l) })
	c.decide(ctx, Progress, l, func() decide.Answer { return decide.Progress(l) })
}

func (c *check) decide(ctx context.Context, p Property, l *ledger.Lock, method func() decide.Answer) decide.Status {
	a := decide.Answer{Status: decide.Undecided}
	if ctx.Err() == nil {
		a = method()
	}
	if outranks(a, c.answers[p].Answer) {
		c.answers[p] = answer{a, l}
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

func countGrants(l *ledger.Ledger) (grants, checkable int) {
	for _, lock := range l.Locks {
		for n := range lock.Holds {
			if h := &lock.Holds[n]; lock.Granted(h) {
				grants++
				if op := &l.Ops[h.Acquire]; ledger.Claim(op) > op.Return {
					checkable++
				}
			}
		}
	}
	return grants, checkable
}
