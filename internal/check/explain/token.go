package explain

import (
	"github.com/locksim/locksim/internal/check/decide"
	"github.com/locksim/locksim/internal/holds"
)

// Token tells how a later grant came to have a token that was no higher.
func Token(l *holds.Lock, a decide.Answer) Story {
	return tell(l, func(t *teller) {
		if a.Second == nil || t.Token(a.First) == 0 || t.Token(a.Second) == 0 {
			t.crowded(a)
			return
		}
		high, low := a.First, a.Second
		if t.Token(high) < t.Token(low) {
			high, low = low, high
		}
		first, second := t.acquire(high), t.acquire(low)
		t.From, t.To = first.Return, second.Return
		t.say(t.granted(high), " with fencing token ", number(first.Token))
		t.blame(t.tokenFault(high, low, a.Joint))
		switch {
		case first.Token == second.Token:
			t.say(t.granted(low), " with the same token")
		case a.Joint:
			t.say(t.granted(low), " with the lower token ", number(second.Token))
			t.say("Their calls overlap, but the leases leave no room for ", who(second), " to have held the lock first")
		default:
			t.say(who(second), " asked after that, at ", t.at(second.Call))
			t.say(t.granted(low), " with the lower token ", number(second.Token))
		}
		t.blame(low.Acquire)
		t.say("A resource tells the current holder from a stale one by its higher token, so here it could accept the stale one")
	})
}

// tokenFault tells of the faults that bear on two grants, and returns what is
// most to blame for their tokens.
func (t *teller) tokenFault(high, low *holds.Hold, joint bool) int {
	first, second := t.acquire(high), t.acquire(low)
	from, to := min(first.Call, second.Call), max(first.Return, second.Return)
	fault := t.findFault(serverFaults, from, to)
	t.faults(from, to, first, second)
	switch {
	case fault != holds.None:
		t.fault(fault)
		return fault
	case joint && (first.Call < second.Call || first.Return > second.Return):
		t.say(who(first), " had asked at ", t.at(first.Call), ", and may have taken its token some time after it took the lock")
		return high.Acquire
	}
	return holds.None
}

// crowded tells of a break in which a hold with no token takes part.
func (t *teller) crowded(a decide.Answer) {
	t.From, t.To = t.heldBy(a.First), a.At
	for _, h := range []*holds.Hold{a.First, a.Second} {
		switch {
		case h == nil:
		case t.Token(h) != 0:
			t.say(t.granted(h), " with fencing token ", number(t.Token(h)))
		default:
			t.say(t.granted(h))
		}
	}
	t.say("The leases around that time leave no room for the holders to have had the lock in the order of their tokens")
}
