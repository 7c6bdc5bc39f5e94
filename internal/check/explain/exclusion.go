package explain

import (
	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/check/decide"
	"github.com/locksim/locksim/internal/holds"
)

// Exclusion tells how two clients came to believe that they held the lock.
func (t Teller) Exclusion(l *holds.Lock, a decide.Answer) Story {
	if l.IsSemaphore() {
		return t.explain(l, func(e *explainer) { e.extraBelief(a) })
	}
	return t.explain(l, func(e *explainer) {
		first, _ := e.Belief(a.First)
		second, _ := e.Belief(a.Second)
		switch {
		case e.lapsed(a.Second, first.From) && !e.lapsed(a.First, second.From):
			e.handOver(a.Second, a.First, nil, nil)
		case e.expiredWaiting(a.Second) && !e.lapsed(a.First, second.From):
			e.expiredWaiter(a.First, a.Second)
		default:
			e.handOver(a.First, a.Second, nil, nil)
		}
		e.blame(a.Second.Acquire)
		end := first
		if second.To < first.To {
			end = second
		}
		e.From, e.To = second.From, end.To
		for _, b := range []holds.Belief{first, second} {
			if b.End != holds.None {
				e.cite(b.End)
			}
		}
		both := "So " + who(e.acquire(a.First)) + " and " + who(e.acquire(a.Second)) + " both believed that they held the lock"
		if e.acquire(a.First).Client == e.acquire(a.Second).Client {
			both = "So " + who(e.acquire(a.First)) + " believed that it held the lock under two grants at once"
		}
		switch {
		case end.To == history.Never:
			e.say(both, " from ", e.at(e.From), " on")
		case e.at(e.From) == e.at(e.To):
			e.say(both, ", for a moment, at ", e.at(e.From))
		default:
			e.say(both, " from ", e.at(e.From), " to ", e.at(e.To))
		}
	})
}

// handOver tells how the lock went from old, which had not released it, to next.
// oldDid and nextDid say what each did with the lock.
func (e *explainer) handOver(old, next *holds.Hold, oldDid, nextDid clauses) {
	at := e.HeldBy(next)
	if e.lapsed(old, at) {
		e.blame(e.lapse(old, oldDid, at))
		e.say(list(e.granted(next), nextDid))
		return
	}
	e.holding(old, oldDid, at)
	e.earlyEnd(old, e.acquire(next))
	e.say(e.granted(next), ", while ", e.stillLive(old, at))
	did := list("", nextDid)
	if did != "" {
		e.say(who(e.acquire(next)), " ", did)
	}
}

// expiredWaiter tells of a waiter that was let in beside holder after its session had ended.
func (e *explainer) expiredWaiter(holder, waiter *holds.Hold) {
	at := e.HeldBy(waiter)
	e.holding(holder, nil, at)
	e.grantAfterExpiry(waiter, nil)
	e.blame(waiter.Acquire)
	e.say("At that time ", e.stillLive(holder, at))
}
