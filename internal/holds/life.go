package holds

import (
	"cmp"
	"slices"
	"time"

	"github.com/locksim/locksim/history"
)

// A Lease is the lock's promise that a hold will last until some time.
type Lease struct {
	// Until is history.Never for a hold that lasts until it is released or its session expires.
	Until time.Duration
	// ClaimedBy is the acquire, re-entry or renewal that made the promise.
	ClaimedBy int
}

// firstLease is the lease that h's acquire claims.
func (l *Lock) firstLease(h *Hold) Lease { return Lease{Claim(&l.Ops[h.Acquire]), h.Acquire} }

// extends reports whether op, one of a hold's later calls, won a longer lease.
func extends(op *history.Op, lease Lease) bool {
	return ProvesHeld(op) && op.Kind != history.Release && Claim(op) > lease.Until
}

// LeaseAt returns the lease of h, which has an acquire, by the answers that had
// come at a given time.
func (l *Lock) LeaseAt(h *Hold, at time.Duration) Lease {
	lease := l.firstLease(h)
	for _, i := range h.Later {
		op := &l.Ops[i]
		if op.Return <= at && extends(op, lease) {
			lease = Lease{Claim(op), i}
		}
	}
	return lease
}

// A Cause is what ended a hold.
type Cause string

// The causes.
const (
	Unended  Cause = ""
	Released Cause = "released"
	RanOut   Cause = "ran out"
	Expired  Cause = "session ended"
)

// An Ending says how a hold ended, and when.
type Ending struct {
	Cause Cause
	// At is the call of the release or the expire, or the end of the lease. It is
	// history.Never for a hold that is Unended.
	At time.Duration
	// Op is the release, the expire, or the call that claimed the lease which ran
	// out. It is None for a hold that is Unended.
	Op int
}

// LapseBy says how h, which has an acquire, had ended by a given time if no release
// had reached the server: its lease RanOut, its session Expired, or it was Unended.
func (l *Lock) LapseBy(h *Hold, by time.Duration) Ending {
	return l.lapse(h, l.LeaseAt(h, by), by)
}

// lapse is LapseBy for a given lease. Of the end of the lease and the end of the
// session, the earlier is the one that ended the hold:
//
//	A acquire at 0 until 20   A expire at 10   B acquire at 25
//	=> exclusion broken: Its session ended at 10.0s
func (l *Lock) lapse(h *Hold, lease Lease, by time.Duration) Ending {
	expire := l.expiry(h, min(lease.Until, by))
	switch {
	case expire != None:
		return Ending{Expired, l.Ops[expire].Call, expire}
	case lease.Until <= by && lease.Until != history.Never:
		return Ending{RanOut, lease.Until, lease.ClaimedBy}
	}
	return Ending{Unended, history.Never, None}
}

// A Life is the time for which a hold was live by the lock's own word: from its
// grant until its release was called, its lease ran out or its session ended.
type Life struct {
	// Live is in time order. It is empty if the hold ended before its grant was
	// answered, and has a gap where a lease ran out and was then renewed.
	Live []Span
	End  Ending
}

// Life returns the life of h, which has an acquire.
func (l *Lock) Life(h *Hold) Life {
	release, releasedAt := l.outermostRelease(h), history.Never
	if release != None {
		releasedAt = l.Ops[release].Call
	}
	spans, lease := l.leasedSpans(h, release)
	if l.Ops[h.Acquire].Renewed {
		lease.Until = max(lease.Until, l.seenLost(h))
		spans = []Span{{spans[0].From, lease.Until}}
	}
	life := Life{End: l.lapse(h, lease, releasedAt)}
	if release != None && life.End.Cause != Expired && releasedAt <= life.End.At {
		life.End = Ending{Released, releasedAt, release}
	}
	for _, s := range spans {
		s.To = min(s.To, life.End.At)
		if s.From <= s.To {
			life.Live = append(life.Live, s)
		}
	}
	return life
}

// seenLost is the first time at which h was seen to be lost, by a check or a rival's
// grant, or history.Never. A history does not show the renewals of a renewed hold, so
// it is taken to have lived until then.
func (l *Lock) seenLost(h *Hold) time.Duration {
	lost := l.firstRival(h, l.HeldBy(h))
	for _, i := range l.Checks(h) {
		if l.Ops[i].Outcome == history.No {
			return min(lost, l.Ops[i].Return)
		}
	}
	return lost
}

// leasedSpans joins the leases that h asked for before release, which may be None.
// It also returns the last of them.
func (l *Lock) leasedSpans(h *Hold, release int) ([]Span, Lease) {
	calls := h.Later
	if release != None {
		calls = calls[:slices.Index(calls, release)]
	}
	lease := l.firstLease(h)
	spans := []Span{{l.HeldBy(h), lease.Until}}
	for _, i := range slices.SortedStableFunc(slices.Values(calls), l.compareReturns) {
		op := &l.Ops[i]
		if !extends(op, lease) {
			continue
		}
		if l.cameTooLate(h, op, lease) {
			spans = append(spans, Span{From: op.Return})
		}
		lease = Lease{Claim(op), i}
		spans[len(spans)-1].To = lease.Until
	}
	return spans, lease
}

func (l *Lock) compareReturns(i, j int) int { return cmp.Compare(l.Ops[i].Return, l.Ops[j].Return) }

// cameTooLate reports whether h's lease ran out before a renewal took effect. A
// renewal that was under way at that time is taken to have been in time, unless
// somebody else was let in before its answer came:
//
//	A acquire at 0 until 30   A renew [29, 35] until 59   B acquire at 32 until 62
//	=> exclusion broken: Its lease ran out at 30.0s
func (l *Lock) cameTooLate(h *Hold, renewal *history.Op, lease Lease) bool {
	switch {
	case renewal.Call > lease.Until:
		return true
	case renewal.Return <= lease.Until:
		return false
	}
	return l.firstRival(h, lease.Until) < renewal.Return
}

// firstRival is the first time, from a given one on, at which a hold that conflicts
// with h was granted. It is history.Never if none was. On a semaphore that is the grant which took h's permit.
func (l *Lock) firstRival(h *Hold, from time.Duration) time.Duration {
	if l.IsSemaphore() {
		lost, ok := l.permitsLost()[h]
		if !ok || lost < from {
			return history.Never
		}
		return lost
	}
	granted := l.grantedInOrder()
	first, _ := slices.BinarySearchFunc(granted, from, func(other *Hold, at time.Duration) int {
		return cmp.Compare(l.HeldBy(other), at)
	})
	for _, other := range granted[first:] {
		if l.Conflict(h, other) {
			return l.HeldBy(other)
		}
	}
	return history.Never
}

// sortGranted returns the holds that were granted, sorted by HeldBy.
func (l *Lock) sortGranted() []*Hold {
	var granted []*Hold
	for n := range l.Holds {
		if l.Granted(&l.Holds[n]) {
			granted = append(granted, &l.Holds[n])
		}
	}
	slices.SortFunc(granted, func(a, b *Hold) int { return l.compareReturns(a.Acquire, b.Acquire) })
	return granted
}
