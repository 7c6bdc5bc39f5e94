package timeline

import (
	"github.com/locksim/locksim/internal/holds"
)

// A Hold is one successful grant.
type Hold struct {
	// Acquire made the grant, and has its client, its token and its mode.
	Acquire int
	// Belief is when the client thought that it held the lock, as exclusion counts it.
	Belief Span
	// BeliefEnd is the release or stop that ended Belief, or None.
	BeliefEnd int
	// Live is when the lease was live by the lock's own word. See [holds.Life].
	Live []Span
	// Ending says what ended Live, and EndedBy is that release or expire, or None.
	Ending  Ending
	EndedBy int
	// Stale is the part of Belief that is outside Live.
	Stale []Span
}

// An Ending is the way in which a lease ended.
type Ending holds.Cause

// The endings.
const (
	Unended  = Ending(holds.Unended)
	Released = Ending(holds.Released)
	RanOut   = Ending(holds.RanOut)
	Expired  = Ending(holds.Expired)
)

// hold lays out h, which was granted.
func (c *Chart) hold(h *holds.Hold) Hold {
	belief, believed := c.lock.Belief(h)
	life := c.lock.Life(h)
	hold := Hold{
		Acquire:   h.Acquire,
		Belief:    Span{From: belief.From, To: max(belief.From, belief.To)},
		BeliefEnd: belief.End,
		Live:      life.Live,
		Ending:    Ending(life.End.Cause),
		EndedBy:   life.End.Op,
	}
	if hold.Ending == RanOut {
		hold.EndedBy = None
	}
	if believed {
		hold.Stale = outside(hold.Belief, hold.Live)
	}
	return hold
}

// outside returns the parts of whole that none of parts, which are in order, covers.
func outside(whole Span, parts []Span) []Span {
	var rest []Span
	for _, part := range parts {
		to := min(part.From, whole.To)
		if whole.From < to {
			rest = append(rest, Span{From: whole.From, To: to})
		}
		whole.From = max(whole.From, part.To)
	}
	if whole.From < whole.To {
		rest = append(rest, whole)
	}
	return rest
}

// An Overlap is a time in which two conflicting holds were both believed in.
type Overlap struct {
	Span
	// First and Second are the acquires of the two holds.
	First, Second int
}

func (c *Chart) findOverlaps() {
	for o := range c.lock.Overlaps() {
		c.Overlaps = append(c.Overlaps, Overlap{o.Span, o.First.Acquire, o.Second.Acquire})
	}
}
