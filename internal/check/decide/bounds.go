package decide

import (
	"slices"
	"time"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/holds"
)

// A bound is a time, and the operation that sets it or holds.None.
type bound struct {
	at time.Duration
	op int
}

// holdBounds is what a hold's own calls, and its session, prove about when the
// server had the hold. A holds.Life is the one likeliest course of a hold, for a
// reader. A verdict has to allow for every course that the history leaves open.
type holdBounds struct {
	*holds.Lock
	hold *holds.Hold
	// latestStart is the first return among the acquire and the later calls that
	// succeeded. The server had granted the hold by then.
	latestStart bound
	// heldUntil is the last call among the same operations. The server still had
	// the hold then, even if the lease had run out:
	//
	//	A acquire at 0 until 10   B acquire at 12 until 13   A release at 15
	//	=> lease broken
	heldUntil bound
	// mustEndBefore is the first return among the operations that certainly came
	// after the start, and that cannot leave the hold in place.
	mustEndBefore bound
	// leaseEnd is when the last lease that the hold claimed runs out.
	leaseEnd time.Duration
	// releases is what the hold's releases allow.
	releases releases
	// freeFrom is when the lease or a release lets the hold end, however late it started.
	freeFrom time.Duration
	// expires holds the expires that can touch the hold before freeFrom.
	expires []int
	// endings is empty if the hold's own calls contradict each other.
	endings []ending
}

// newHoldBounds appends the hold's endings to buffer, which must be empty. It reports
// false for a hold that constrains nothing. An acquire of unknown outcome may never
// have happened, unless a later call of its grant succeeded:
//
//	A acquire at 0 until 30   B acquire [1, 2] unknown until 31
//	=> lease ok
//
//	A acquire at 0 until 30   B acquire [1, 2] unknown until 31   B renew at 5 until 35
//	=> lease broken
func newHoldBounds(l *holds.Lock, h *holds.Hold, buffer []ending) (holdBounds, bool) {
	b := holdBounds{
		Lock:          l,
		hold:          h,
		latestStart:   bound{history.Never, holds.None},
		heldUntil:     bound{-history.Never, holds.None},
		mustEndBefore: bound{history.Never, holds.None},
		leaseEnd:      -history.Never,
		releases:      releasedAt(history.Never),
		endings:       buffer,
	}
	if h.Acquire != holds.None {
		b.include(h.Acquire)
	}
	reentered := false
	for _, i := range h.Later {
		op := &l.Ops[i]
		reentered = reentered || op.Kind == history.Acquire
		if holds.ProvesHeld(op) {
			b.include(i)
		}
	}
	if b.latestStart.at == history.Never {
		return b, false
	}
	if h.Acquire != holds.None && b.latestStart.at >= l.Ops[h.Acquire].Call {
		b.findEndings(reentered)
	}
	return b, true
}

// include takes in operation i, which found the hold in place if it took effect.
func (b *holdBounds) include(i int) {
	op := &b.Ops[i]
	if holds.End(op) < b.latestStart.at {
		b.latestStart = bound{holds.End(op), i}
	}
	if op.Call >= b.heldUntil.at {
		b.heldUntil = bound{op.Call, i}
	}
	if op.Kind != history.Release {
		b.leaseEnd = max(b.leaseEnd, holds.Claim(op))
	}
}

// findEndings fills in the rest of b, from the bounds that its successes gave.
func (b *holdBounds) findEndings(reentered bool) {
	for _, i := range b.hold.Later {
		op := &b.Ops[i]
		if op.Outcome == history.No && op.Kind != history.Stop {
			b.mustEndBefore = b.tightenEnd(b.mustEndBefore, i)
		}
	}
	if reentered {
		b.releases = b.releaseNested()
	} else {
		b.releases = b.releaseOnce()
	}
	b.freeFrom = min(max(b.heldUntil.at, b.leaseEnd), b.releases.freeFrom)
	if !b.releases.possible() {
		return
	}
	if !reentered {
		b.mustEndBefore, b.endings = b.endByReleases(b.mustEndBefore, b.endings)
	}
	earliestEnd := b.freeFrom
	if b.releases.overApproximate {
		earliestEnd = b.heldUntil.at
	}
	b.endings = append(b.endings, ending{earliestEnd, b.latestStart.at, holds.None})
	for i := range b.PossibleExpires(&b.Ops[b.hold.Acquire], max(b.freeFrom, b.latestStart.at)) {
		if b.Ops[i].Call > b.mustEndBefore.at {
			break
		}
		b.expires = append(b.expires, i)
		b.mustEndBefore = b.tightenEnd(b.mustEndBefore, i)
		if max(b.heldUntil.at, b.Ops[i].Call) < earliestEnd {
			b.endings = b.appendEnding(b.endings, i, i)
		}
	}
	b.endings = slices.DeleteFunc(b.endings, func(e ending) bool { return e.earliestEnd > b.mustEndBefore.at })
}

// tightenEnd returns mustEndBefore, given that operation i cannot leave the hold in
// place. An operation that may have come before the start proves nothing:
//
//	A acquire [0, 5] until 30   A renew [4, 6] no
//	=> lease ok
func (b *holdBounds) tightenEnd(mustEndBefore bound, i int) bound {
	op := &b.Ops[i]
	if op.Call > b.latestStart.at && holds.End(op) < mustEndBefore.at {
		return bound{holds.End(op), i}
	}
	return mustEndBefore
}

// appendEnding appends the ending in which operation i ends the hold, if it can.
// expire is i if that is an expire, and otherwise holds.None.
func (b *holdBounds) appendEnding(endings []ending, i, expire int) []ending {
	op := &b.Ops[i]
	earliestEnd := max(b.heldUntil.at, op.Call)
	if earliestEnd > holds.End(op) {
		return endings
	}
	return append(endings, ending{earliestEnd, min(b.latestStart.at, holds.End(op)), expire})
}

// contradiction is the answer for a hold that has no ending.
func (b *holdBounds) contradiction() Answer {
	var a Answer
	ender := b.mustEndBefore.op
	switch {
	case !b.releases.possible():
		a = impossible(b.Ops[b.releases.success].Return, b.releases.success, b.releases.ender)
	case ender == holds.None:
		// A success came with no acquire before it.
		a = impossible(b.latestStart.at, b.latestStart.op, holds.None)
	case b.Ops[ender].Outcome == history.No:
		a = impossible(b.mustEndBefore.at, ender, holds.None)
	default:
		a = impossible(b.Ops[b.heldUntil.op].Return, b.heldUntil.op, ender)
	}
	a.First = b.hold
	return a
}
