package cause

import (
	"slices"
	"strings"

	"github.com/locksim/locksim/internal/holds"
	"github.com/locksim/locksim/internal/trace"
)

// bothLetIn explains two conflicting holds that the servers had at once, each with its marks whole.
func (a *analysis) bothLetIn(first, second *holds.Hold) *diagnosis {
	if a.HeldBy(second) < a.HeldBy(first) {
		first, second = second, first
	}
	old, next := a.marks(first), a.marks(second)
	if len(old) == 0 || len(next) == 0 {
		return nil
	}
	holder, intruder := a.acquire(first), a.acquire(second)
	held, taken := old[0], next[len(next)-1]
	if held.life.End() <= a.message(taken.request).Arrived {
		return nil
	}
	d := a.blame(IgnoredHolder, taken.request)
	d.show(held.request)
	d.showChanges(held.change(), taken.change())
	d.trial = a.afterHold(taken.request, first)
	seen := slices.IndexFunc(a.requests[second.Acquire], func(i int) bool { return a.names(i, held.entry()) })
	switch {
	case held.life[0] == taken.life[0]:
		d.mechanism = SharedSession
		d.say("%s's %s ran on %s's %s, on which %s already had the %s", intruder.Client, quote(a.message(taken.request)),
			held.entry().Node, held.entry().Session, holder.Client, a.entryOn(held.change()))
		d.say("The server lets a session take its own lock again, so it said yes")
	case seen < 0:
		d.mechanism = SeparateKeys
		d.say("The clients used different %s: %s had the %s, and %s made the %s", nameWord(held.entry()),
			holder.Client, a.entryOn(held.change()), intruder.Client, a.entryOn(taken.change()))
		d.say("Nothing that %s asked the server showed it %s's", intruder.Client, holder.Client)
		d.show(last(a.requests[second.Acquire]))
	default:
		i := a.requests[second.Acquire][seen]
		d.id = []string{string(trace.Acquire)}
		d.say("The server still had %s's %s, and %s's acquire asked about it: %s", holder.Client, a.entryOn(held.change()), intruder.Client, a.exchange(i))
		d.say("It reported success all the same, on the strength of its %s", a.entryOn(taken.change()))
		d.show(i)
	}
	return d
}

// nameWord is what a server calls the names of an entry's kind.
func nameWord(e *trace.Entry) string {
	if strings.HasPrefix(e.Name, "/") && e.Kind != "key" {
		return "paths"
	}
	return e.Kind + "s"
}

// onAnotherConnection tells of a call about a session's lock that ran on another connection. It returns nil if op did not.
func (a *analysis) onAnotherConnection(op int, m mark) *diagnosis {
	i, e := a.lastRequest(op, isCommand), m.entry()
	if i == none || e.Conn == 0 || a.message(i).Conn == e.Conn || a.message(i).Lost() {
		return nil
	}
	d := a.blame(WrongConnection, i)
	d.say("%s took the %s on %s's connection %d", a.Ops[op].Client, a.entryOn(m.change()), e.Node, e.Conn)
	d.say("Its %s ran at %s on another connection, number %d, whose session did not have it: %s",
		a.Ops[op].Kind, seconds(a.message(i).Arrived), a.message(i).Conn, a.exchange(i))
	d.show(m.request)
	if !m.adopted {
		d.showChanges(m.change())
	}
	return d
}
