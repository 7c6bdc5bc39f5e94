package timeline

import (
	"cmp"
	"slices"

	"github.com/locksim/locksim/history"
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
	// Live is when the lease was live by the lock's own word: from the grant until
	// its release was called, its time ran out or its session ended. It is empty
	// if that was before the grant, and has a gap where a lapsed lease was renewed.
	Live []Span
	// Ending says what ended Live, and EndedBy is that release or expire, or None.
	Ending  Ending
	EndedBy int
	// Stale is the part of Belief that is outside Live.
	Stale []Span
}

// An Ending is the way in which a lease ended.
type Ending string

// The endings.
const (
	Unended  Ending = ""
	Released Ending = "released"
	RanOut   Ending = "ran out"
	Expired  Ending = "session ended"
)

func (c *Chart) hold(h *holds.Hold) (Hold, bool) {
	belief, believed := c.lock.Belief(h)
	if !c.lock.Granted(h) {
		return Hold{}, false
	}
	hold := Hold{Acquire: h.Acquire, Belief: Span{belief.From, max(belief.From, belief.To)}, BeliefEnd: belief.End}
	c.lease(h, &hold)
	if believed {
		hold.Stale = outside(hold.Belief, hold.Live)
	}
	return hold, true
}

func (c *Chart) lease(h *holds.Hold, hold *Hold) {
	live, release := c.claims(h)
	end := live[len(live)-1].To
	if hold.EndedBy = None; end != history.Never {
		hold.Ending = RanOut
	}
	if release != None && c.Ops[release].Call <= end {
		end, hold.Ending, hold.EndedBy = c.Ops[release].Call, Released, release
	}
	expiry := c.lock.Expiry(h, end)
	if expiry != None {
		end, hold.Ending, hold.EndedBy = c.Ops[expiry].Call, Expired, expiry
	}
	for _, s := range live {
		if s.To = min(s.To, end); s.From <= s.To {
			hold.Live = append(hold.Live, s)
		}
	}
}

// claims joins the leases that h was given, and finds its outermost release.
func (c *Chart) claims(h *holds.Hold) (live []Span, release int) {
	acquire := &c.Ops[h.Acquire]
	live, depth := []Span{{acquire.Return, holds.Claim(acquire)}}, 1
	for _, i := range h.Later {
		op, last := &c.Ops[i], &live[len(live)-1]
		switch {
		case op.Call < acquire.Call:
		case op.Kind == history.Release:
			if depth--; depth == 0 {
				return live, i
			}
		case holds.Proves(op):
			if op.Kind == history.Acquire {
				depth++
			}
			if op.Call > last.To {
				live = append(live, Span{op.Return, holds.Claim(op)})
			} else {
				last.To = max(last.To, holds.Claim(op))
			}
		}
	}
	return live, None
}

// outside returns the parts of whole that none of parts, which are in order, covers.
func outside(whole Span, parts []Span) []Span {
	var rest []Span
	for _, part := range parts {
		if to := min(part.From, whole.To); whole.From < to {
			rest = append(rest, Span{whole.From, to})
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
	var holds []*Hold
	for _, client := range c.Clients {
		for i := range client.Holds {
			holds = append(holds, &client.Holds[i])
		}
	}
	slices.SortStableFunc(holds, func(a, b *Hold) int { return cmp.Compare(a.Belief.From, b.Belief.From) })
	nobody := &Hold{Belief: Span{To: -history.Never}}
	longest, longestExclusive := nobody, nobody
	for _, h := range holds {
		rival, shared := longest, c.Ops[h.Acquire].Shared
		if shared {
			rival = longestExclusive
		}
		// Equal stamps are concurrent, so holds that only touch may have taken turns.
		if rival.Belief.To > h.Belief.From && rival.Belief.From < h.Belief.To {
			c.Overlaps = append(c.Overlaps, Overlap{Span{h.Belief.From, min(h.Belief.To, rival.Belief.To)}, rival.Acquire, h.Acquire})
		}
		if h.Belief.To > longest.Belief.To {
			longest = h
		}
		if !shared && h.Belief.To > longestExclusive.Belief.To {
			longestExclusive = h
		}
	}
}
