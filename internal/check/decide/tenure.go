package decide

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"github.com/locksim/locksim/internal/holds"
)

// Tenures decides the notice or the retention model, given its tenures. In a break
// First is the hold that ended too soon. Either Op shows that, or Second took its place.
// Other is the operation on which First's tenure rests.
//
// A hold whose tenure outlasts its acquire must cover the time between the two, and
// conflicting covers may not overlap. Any other needs one instant outside them, at
// which its grant can have taken effect.
func Tenures(l *holds.Lock, tenures []holds.Tenure) Answer {
	var answer Answer
	var covering, brief []*holds.Tenure
	for n := range tenures {
		t := &tenures[n]
		if t.Tested {
			answer.Status = max(answer.Status, Holds)
		}
		if t.Loss != holds.None {
			answer.keepEarliestBreak(Answer{Status: Broken, At: l.Ops[t.Loss].Return, First: t.Hold, Op: t.Loss, Other: t.Op})
		}
		if t.Until > l.HeldBy(t.Hold) {
			covering = append(covering, t)
		} else {
			brief = append(brief, t)
		}
	}
	slices.SortStableFunc(covering, func(a, b *holds.Tenure) int { return cmp.Compare(l.HeldBy(a.Hold), l.HeldBy(b.Hold)) })
	if l.IsSemaphore() {
		answer.keepEarliestBreak(extraTenure(l, covering, brief))
		return answer
	}
	all, exclusive := covers{Lock: l}, covers{Lock: l}
	conflicting := func(t *holds.Tenure) *covers {
		if l.Shared(t.Hold) {
			return &exclusive
		}
		return &all
	}
	for _, t := range covering {
		answer.keepEarliestBreak(conflicting(t).overlap(t))
		all.add(t)
		if !l.Shared(t.Hold) {
			exclusive.add(t)
		}
	}
	for _, t := range brief {
		answer.keepEarliestBreak(conflicting(t).crowdOut(t))
	}
	return answer
}

// covers is the time that some tenures cover. They are added in the order of their grants.
type covers struct {
	*holds.Lock
	cover cover
	// longest[n] is the tenure that ends last among the first n+1.
	longest []*holds.Tenure
	starts  []time.Duration
}

func (c *covers) add(t *holds.Tenure) {
	from, longest := c.HeldBy(t.Hold), t
	if c.cover.end() >= t.Until {
		longest = c.longest[len(c.longest)-1]
	}
	c.cover = c.cover.add(span{from, t.Until})
	c.longest, c.starts = append(c.longest, longest), append(c.starts, from)
}

// overlap is a break if t, which is later than all in c, begins before they have ended.
func (c *covers) overlap(t *holds.Tenure) Answer {
	if c.cover.end() <= c.HeldBy(t.Hold) {
		return Answer{}
	}
	return c.cutShort(c.longest[len(c.longest)-1], t)
}

// crowdOut is a break if c leaves no instant for t's grant.
func (c *covers) crowdOut(t *holds.Tenure) Answer {
	acquire := &c.Ops[t.Hold.Acquire]
	if c.cover.firstFree(max(acquire.Call, t.Until)) <= acquire.Return {
		return Answer{}
	}
	before := sort.Search(len(c.starts), func(n int) bool { return c.starts[n] >= acquire.Return })
	return c.cutShort(c.longest[before-1], t)
}

// cutShort is the break in which later was answered within earlier's tenure. If earlier's
// whole call lies within later's, then later may be the one that had the lock first and heard late.
func (c *covers) cutShort(earlier, later *holds.Tenure) Answer {
	at := c.HeldBy(later.Hold)
	if c.heardLate(later.Hold, earlier.Hold) && later.Until > c.HeldBy(earlier.Hold) {
		earlier, later = later, earlier
	}
	return Answer{Status: Broken, At: at, First: earlier.Hold, Second: later.Hold, Op: holds.None, Other: earlier.Op}
}

// heardLate reports whether a fault held h's answer up from before rival's grant.
func (c *covers) heardLate(h, rival *holds.Hold) bool {
	acquire, granted := &c.Ops[h.Acquire], c.HeldBy(rival)
	return acquire.Call < c.Ops[rival.Acquire].Return && c.HeldUp(acquire, granted) && !c.HeldUp(&c.Ops[rival.Acquire], c.HeldBy(h))
}
