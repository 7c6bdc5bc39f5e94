package oracle

import (
	"cmp"
	"slices"
	"time"

	"github.com/locksim/locksim/history"
)

// Tick is the grid of the histories for notice, retention and handover. Every
// stamp, and a quarter of every TTL, must be a multiple of it.
const Tick = 250 * time.Millisecond

// A Clause is one rule or excuse in the definition of a property.
type Clause string

// A Reading is the definitions of docs/properties.md. The zero value has every
// clause. A history whose verdict changes without one is a test of that clause.
type Reading struct{ Without Clause }

func (r Reading) has(c Clause) bool { return r.Without != c }

func node(op history.Op) string { return cmp.Or(op.Node, op.Client) }

func onServer(fault history.Op) bool { return fault.Client == "" }

// isCompaction reports whether a fault only discards a server's history, which no rule takes for an excuse.
func (r Reading) isCompaction(fault history.Op) bool {
	return onServer(fault) && is(fault, history.FaultCompact) && r.has("a compact is harmless")
}

func strikes(fault, op history.Op) bool { return !onServer(fault) && fault.Client == node(op) }

func is(fault history.Op, kinds ...string) bool { return slices.Contains(kinds, fault.Fault) }

func ofKind(ops []history.Op, kind history.Kind) []history.Op {
	return slices.DeleteFunc(slices.Clone(ops), func(op history.Op) bool { return op.Kind != kind })
}

// ttlOf is the TTL that an acquire gives, or 0.
func ttlOf(acquire history.Op) time.Duration {
	return cmp.Or(acquire.SessionTTL, acquire.TTL, max(acquire.Until-acquire.Call, 0))
}

// A life is a successful acquire, and what its grant went on to do.
type life struct {
	acquire history.Op
	// later is in the order of the calls.
	later []history.Op
	// release is the outermost, and stop the first. The Call of a missing one is Never.
	release, stop history.Op
}

// lives needs each grant's calls to come one by one.
func lives(ops []history.Op) []life {
	var all []life
	for _, acquire := range ops {
		if !grants(acquire, ops) {
			continue
		}
		missing := history.Op{Call: history.Never, Return: history.Never}
		l := life{acquire: acquire, release: missing, stop: missing}
		l.later = slices.DeleteFunc(slices.Clone(ops), func(op history.Op) bool { return op.Grant != acquire.Grant || op == acquire })
		slices.SortFunc(l.later, func(a, b history.Op) int { return cmp.Compare(a.Call, b.Call) })
		depth := 1
		for _, op := range l.later {
			switch {
			case op.Kind == history.Stop && op.Call < l.stop.Call:
				l.stop = op
			case depth == 0:
			case op.Kind == history.Acquire && op.Outcome == history.OK:
				depth++
			case op.Kind == history.Release:
				depth--
				if depth == 0 {
					l.release = op
				}
			}
		}
		all = append(all, l)
	}
	return all
}

// end is the call of the outermost release, or the stop if there is none.
func (l life) end() time.Duration {
	if l.release.Call != history.Never {
		return l.release.Call
	}
	return l.stop.Call
}

// lastStamp is the end of the history.
func lastStamp(h history.History) (last time.Duration) {
	for _, op := range h.Ops {
		last = max(last, op.Call)
		if op.Return != history.Never {
			last = max(last, op.Return)
		}
	}
	return last
}
