package cause

import (
	"slices"
	"strconv"
	"time"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/holds"
	"github.com/locksim/locksim/internal/trace"
)

// A mark is an entry by which a server knows of a hold, or of an attempt at one: its key, node, row or session lock.
type mark struct {
	life trace.Life
	// since is the place in life of the change from which it is the attempt's.
	since int
	// request made it so. If adopted is set, that request found the entry there, and changed nothing.
	request int
	adopted bool
}

func (m mark) change() *trace.Change { return m.life[m.since] }

// origin is the change that made the entry the attempt's or, if that only adopted it, the one that made it at all.
func (m mark) origin() *trace.Change {
	if m.adopted {
		return m.life[0]
	}
	return m.change()
}

func (m mark) entry() *trace.Entry { return &m.change().Entry }

// A tier says how much an entry looks like a lock. An acquire also makes counters and
// parent nodes, so its marks are those of its entries that have the best tier.
type tier int

const (
	counter  tier = iota // it holds a number, and nothing ends it
	lasting              // nothing ends it
	lockLike             // some entry of its name has an expiry or a session, or a release changed one
)

// A place is where entries of one name come and go.
type place struct {
	lane       int
	kind, name string
}

func placeOf(c *trace.Change) place { return place{c.Lane, c.Entry.Kind, c.Entry.Name} }

func (a *analysis) rankEntries() {
	a.tiers = map[place]tier{}
	for _, life := range a.lives {
		for _, c := range life {
			_, err := strconv.ParseInt(c.Entry.Value, 10, 64)
			author, t := a.author(c), counter
			switch {
			case c.Entry.Transaction && life.End() <= life[0].At+time.Second:
				// The row locks of a short transaction only guard its own writes.
			case isPermit(&c.Entry), c.Entry.Expires != 0, c.Entry.Session != "", c.Step == trace.Removed && author != nil:
				t = lockLike
			case author != nil && author.Call == trace.Release:
				t = lockLike
			case err != nil:
				t = lasting
			}
			a.tiers[placeOf(c)] = max(a.tiers[placeOf(c)], t)
		}
	}
}

// tierOf is that of a mark's place.
func (a *analysis) tierOf(m mark) tier { return a.tiers[placeOf(m.change())] }

// touched returns each entry of the best tier that an acquire made, changed or adopted, in the order of its requests.
func (a *analysis) touched(acquire int) (marks []mark) {
	for _, life := range a.changed[acquire] {
		for n, c := range slices.Backward(life) {
			m := a.author(c)
			// A request that lands after its acquire has succeeded is left over from a try that failed.
			late := a.Ops[acquire].Outcome == history.OK && c.At > a.Ops[acquire].Return
			if m != nil && m.Op == acquire && m.Call != trace.Background && c.Step != trace.Removed && !late {
				marks = append(marks, mark{life: life, since: n, request: c.By})
				break
			}
		}
	}
	// A transaction that is over when its call returns was a means, and no hold.
	marks = slices.DeleteFunc(marks, func(m mark) bool { return m.entry().Transaction && m.life.End() <= a.Ops[acquire].Return })
	best := counter
	for _, m := range marks {
		best = max(best, a.tierOf(m))
	}
	if best < lockLike {
		adopted := a.adopted(acquire)
		if len(adopted) > 0 {
			return adopted
		}
	}
	slices.SortStableFunc(marks, func(x, y mark) int { return x.request - y.request })
	return slices.DeleteFunc(marks, func(m mark) bool { return a.tierOf(m) < best })
}

// adopted returns the locks of an acquire's own node that its commands found in place.
func (a *analysis) adopted(acquire int) (marks []mark) {
	for _, life := range a.lives {
		if m, ok := a.adoption(acquire, life); ok {
			marks = append(marks, m)
		}
	}
	return marks
}

// adoption returns an entry as the mark of an acquire, and reports whether the acquire adopted it.
func (a *analysis) adoption(acquire int, life trace.Life) (mark, bool) {
	during := life.End() >= a.Ops[acquire].Call && life[0].At <= a.Ops[acquire].Return
	if !during || a.tiers[placeOf(life[0])] < lockLike || a.isOfAnotherLock(life) {
		return mark{}, false
	}
	for _, i := range a.requests[acquire] {
		m := a.message(i)
		c := life.At(m.Arrived)
		if c != nil && isCommand(m) && !m.Lost() && m.Server == a.server(c) && a.livesOn(c, m) && a.rejectOf(i) == none {
			return mark{life: life, since: slices.Index(life, c), request: i, adopted: true}, true
		}
	}
	return mark{}, false
}

// isOfAnotherLock reports whether an entry was made for a lock other than the one that broke.
func (a *analysis) isOfAnotherLock(life trace.Life) bool {
	maker := a.author(life[0])
	return maker != nil && maker.Op != none && a.Ops[maker.Op].Lock != a.Name
}

// livesOn reports whether an entry lives on the session of a request that names it.
func (a *analysis) livesOn(c *trace.Change, m *trace.Message) bool {
	e := &c.Entry
	if e.Conn != 0 {
		return e.Node == m.Node && e.Conn == m.Conn && m.Names(e)
	}
	return e.Session != "" && e.Node == m.Node && slices.Contains(m.Keys, e.Name)
}

// marks returns the entries on which a hold rests: on each server those that were there at its grant, or else the last.
// It leaves out those that its acquire took back.
func (a *analysis) marks(h *holds.Hold) []mark {
	all := slices.DeleteFunc(a.touched(h.Acquire), func(m mark) bool {
		last := m.life[len(m.life)-1]
		remover := a.author(last)
		own := last.Step == trace.Removed && remover != nil && remover.Op == h.Acquire
		return own && last.By > m.request && remover.Sent < a.HeldBy(h)
	})
	superseded := func(m mark) bool {
		later := func(other mark) bool { return other.change().Lane == m.change().Lane && other.request > m.request }
		return m.life.End() < a.HeldBy(h) && slices.ContainsFunc(all, later)
	}
	return slices.DeleteFunc(slices.Clone(all), superseded)
}
