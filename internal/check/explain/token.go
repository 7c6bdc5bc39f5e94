package explain

import (
	"github.com/locksim/locksim/internal/check/decide"
	"github.com/locksim/locksim/internal/holds"
)

// Token tells how a later grant came to have a token that was no higher.
func (t Teller) Token(l *holds.Lock, a decide.Answer) Story {
	return t.explain(l, func(e *explainer) {
		if a.Second == nil || e.Token(a.First) == 0 || e.Token(a.Second) == 0 {
			e.noTokenOrder(a)
			return
		}
		high, low := a.First, a.Second
		if e.Token(high) < e.Token(low) {
			high, low = low, high
		}
		first, second := e.acquire(high), e.acquire(low)
		e.From, e.To = first.Return, second.Return
		e.say(e.granted(high), " with fencing token ", number(first.Token))
		e.blame(e.tokenFault(high, low, a.Joint))
		switch {
		case first.Token == second.Token:
			e.say(e.granted(low), " with the same token")
		case a.Joint:
			e.say(e.granted(low), " with the lower token ", number(second.Token))
			e.say("Their calls overlap, but the leases leave no room for ", who(second), " to have held the lock first")
		default:
			e.say(who(second), " asked after that, at ", e.at(second.Call))
			e.say(e.granted(low), " with the lower token ", number(second.Token))
		}
		e.blame(low.Acquire)
		e.say("A resource tells the current holder from a stale one by its higher token, so here it could accept the stale one")
	})
}

// tokenFault tells of the faults that bear on two grants, and returns what is
// most to blame for their tokens.
func (e *explainer) tokenFault(high, low *holds.Hold, joint bool) int {
	first, second := e.acquire(high), e.acquire(low)
	from, to := min(first.Call, second.Call), max(first.Return, second.Return)
	fault := e.findFault(losesLease, from, to)
	e.faults(from, to, first, second)
	tookLonger := first.Call < second.Call || first.Return > second.Return
	switch {
	case fault != holds.None:
		e.fault(fault)
		return fault
	case joint && tookLonger && !e.factsOnly:
		e.say(who(first), " had asked at ", e.at(first.Call), ", and may have taken its token some time after it took the lock")
		return high.Acquire
	}
	return holds.None
}

// noTokenOrder tells of a break in which a hold with no token takes part.
func (e *explainer) noTokenOrder(a decide.Answer) {
	e.From, e.To = e.HeldBy(a.First), a.At
	for _, h := range []*holds.Hold{a.First, a.Second} {
		switch {
		case h == nil:
		case e.Token(h) != 0:
			e.say(e.granted(h), " with fencing token ", number(e.Token(h)))
		default:
			e.say(e.granted(h))
		}
	}
	e.say("The leases around that time leave no room for the holders to have had the lock in the order of their tokens")
}
