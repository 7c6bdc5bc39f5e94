package holds

import (
	"cmp"
	"iter"
	"slices"
	"time"

	"github.com/locksim/locksim/history"
)

// A Span is a closed interval of true time. To is history.Never if it has no end.
type Span struct{ From, To time.Duration }

// Meets reports whether two spans have an instant in common.
func (s Span) Meets(other Span) bool { return s.From <= other.To && other.From <= s.To }

// Compare orders spans by their starts, and then by their ends.
func (s Span) Compare(other Span) int {
	return cmp.Or(cmp.Compare(s.From, other.From), cmp.Compare(s.To, other.To))
}

// A Belief is the time for which a client thought that it held the lock.
type Belief struct {
	Hold *Hold
	Span
	// End is the release or stop that ended it, or None.
	End int
}

// Belief runs from the return of h's acquire to the call of its outermost release,
// or to its stop. It reports false if the client never believed: it was not granted
// the lock, or had given the lock up before the answer came.
//
//	B acquire at 0   A acquire [1, 3]   A stop at 2
//	=> exclusion ok
//
// A call from before the acquire cannot be about this grant, and ends nothing:
//
//	A stop at 0   A acquire at 1   B acquire at 2
//	=> exclusion broken
func (l *Lock) Belief(h *Hold) (Belief, bool) {
	if !l.Granted(h) {
		return Belief{}, false
	}
	acquire := &l.Ops[h.Acquire]
	for i, depth := range l.Depths(h, func(op *history.Op) bool { return l.clientCounts(h, op) }) {
		op := &l.Ops[i]
		stops := op.Kind == history.Stop && op.Call >= acquire.Call
		if stops || depth == 0 {
			return Belief{h, Span{acquire.Return, op.Call}, i}, op.Call >= acquire.Return
		}
	}
	return Belief{h, Span{acquire.Return, history.Never}, None}, true
}

// An Overlap is a time in which two conflicting holds were both believed in.
type Overlap struct {
	Span
	// First was believed in when the belief in Second began.
	First, Second *Hold
	// Others had the rest of a semaphore's permits then.
	Others []*Hold
}

// Overlaps yields, in time order, each belief that began during a conflicting one.
// It is paired with the one of those that lasts longest, which need not be the last
// to have begun:
//
//	A acquire at 0 shared   B acquire at 1 shared   B release at 2   C acquire at 3
//	=> exclusion broken
//
// Equal stamps are concurrent, so beliefs that only touch may have taken turns:
//
//	A acquire at 0   A release at 5   B acquire at 5
//	=> exclusion ok
func (l *Lock) Overlaps() iter.Seq[Overlap] {
	if l.IsSemaphore() {
		return l.extraBeliefs
	}
	return func(yield func(Overlap) bool) {
		nobody := Belief{Span: Span{To: -history.Never}}
		longest, longestExclusive := nobody, nobody
		for _, b := range l.beliefsByStart() {
			shared := l.Shared(b.Hold)
			rival := longest
			if shared {
				rival = longestExclusive
			}
			if rival.To > b.From && !yield(Overlap{Span{b.From, min(b.To, rival.To)}, rival.Hold, b.Hold, nil}) {
				return
			}
			if b.To > longest.To {
				longest = b
			}
			if !shared && b.To > longestExclusive.To {
				longestExclusive = b
			}
		}
	}
}

func (l *Lock) beliefsByStart() []Belief {
	beliefs := make([]Belief, 0, len(l.Holds))
	for n := range l.Holds {
		b, believed := l.Belief(&l.Holds[n])
		if believed {
			beliefs = append(beliefs, b)
		}
	}
	slices.SortFunc(beliefs, func(a, b Belief) int { return a.Compare(b.Span) })
	return beliefs
}
