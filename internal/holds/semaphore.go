package holds

import (
	"cmp"
	"slices"
	"time"

	"github.com/locksim/locksim/history"
)

// IsSemaphore reports whether the lock has more than one permit.
func (l *Lock) IsSemaphore() bool { return l.Permits > 1 }

// extraBeliefs is Overlaps for a semaphore. It yields each belief that began while there was one for every permit:
//
//	A acquire at 0 permits 2   B acquire at 1   C acquire at 2
//	=> exclusion broken: 3 clients believed
//
//	A acquire at 0 permits 2   B acquire at 1   A release at 2   C acquire [1, 3]
//	=> exclusion ok
func (l *Lock) extraBeliefs(yield func(Overlap) bool) {
	var longest []Belief // at most one for each permit, in the order of their ends
	for _, b := range l.beliefsByStart() {
		if len(longest) == l.Permits && longest[0].To > b.From {
			var holders []*Hold
			for _, other := range longest {
				holders = append(holders, other.Hold)
			}
			loser, others := l.LikeliestLoser(holders, b.From)
			if !yield(Overlap{Span{b.From, min(b.To, longest[0].To)}, loser, b.Hold, others}) {
				return
			}
		}
		at, _ := slices.BinarySearchFunc(longest, b, func(x, y Belief) int { return cmp.Compare(x.To, y.To) })
		longest = slices.Insert(longest, at, b)
		longest = longest[max(len(longest)-l.Permits, 0):]
	}
}

// LikeliestLoser returns the one of a semaphore's holders that is likeliest to have lost its permit by a given
// time, and then the others in the order of their grants. A history does not say whose permit a new holder got.
func (l *Lock) LikeliestLoser(holders []*Hold, at time.Duration) (loser *Hold, others []*Hold) {
	suspicion := func(h *Hold) int {
		acquire, lapse := &l.Ops[h.Acquire], l.LapseBy(h, at).Cause
		renewedUnseen := acquire.Renewed && lapse == RanOut
		switch {
		case lapse != Unended && !renewedUnseen:
			return 2
		case l.firstEnding(Node(acquire), acquire.Call, disrupting...) <= at:
			return 1
		}
		return 0
	}
	others = slices.SortedStableFunc(slices.Values(holders), func(a, b *Hold) int { return cmp.Compare(l.HeldBy(a), l.HeldBy(b)) })
	loser = slices.MaxFunc(others, func(a, b *Hold) int { return cmp.Compare(suspicion(a), suspicion(b)) })
	return loser, slices.DeleteFunc(others, func(h *Hold) bool { return h == loser })
}

// findPermitsLost returns when each hold that seems to have lost its permit was first seen to have.
func (l *Lock) findPermitsLost() map[*Hold]time.Duration {
	lost := map[*Hold]time.Duration{}
	for o := range l.extraBeliefs {
		if _, known := lost[o.First]; !known {
			lost[o.First] = o.From
		}
	}
	return lost
}

// Untried reports whether the lock is a semaphore that never had more clients holding or asking for it than it
// has permits. One that lets everybody in would have given the same history:
//
//	A acquire at 0 permits 2   B acquire at 1   A release at 2   C acquire at 3
//	=> exclusion n/a, lease n/a
func (l *Lock) Untried() bool {
	if !l.IsSemaphore() {
		return false
	}
	var demands []Span
	for _, i := range l.Refusals {
		demands = append(demands, Span{l.Ops[i].Call, l.Ops[i].Return})
	}
	for n := range l.Holds {
		h := &l.Holds[n]
		if h.Acquire == None {
			continue
		}
		acquire := &l.Ops[h.Acquire]
		belief, _ := l.Belief(h)
		end := acquire.Return
		if l.Granted(h) {
			end = max(end, belief.To)
		}
		demands = append(demands, Span{acquire.Call, min(end, l.CrashDuring(acquire))})
	}
	return len(Crowded(demands, l.Permits+1)) == 0
}

// Crowded returns, in order, the times that at least count of the spans have in common.
func Crowded(spans []Span, count int) (crowded []Span) {
	starts, ends := make([]time.Duration, len(spans)), make([]time.Duration, len(spans))
	for n, s := range spans {
		starts[n], ends[n] = s.From, s.To
	}
	slices.Sort(starts)
	slices.Sort(ends)
	last := -history.Never
	for n := count - 1; n < len(spans); n++ {
		s := Span{starts[n], ends[n-count+1]}
		switch {
		case s.From > s.To:
			continue
		case len(crowded) > 0 && s.From <= last:
			crowded[len(crowded)-1].To = s.To
		default:
			crowded = append(crowded, s)
		}
		last = s.To
	}
	return crowded
}
