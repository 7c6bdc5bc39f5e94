package explain

import (
	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/check/decide"
	"github.com/locksim/locksim/internal/holds"
)

// Exclusion tells how two clients came to believe that they held the lock.
func Exclusion(l *holds.Lock, a decide.Answer) Story {
	return tell(l, func(t *teller) {
		first, _ := t.Belief(a.First)
		second, _ := t.Belief(a.Second)
		switch {
		case t.over(a.Second, first.From) && !t.over(a.First, second.From):
			t.handOver(a.Second, a.First, nil, nil)
		case t.deadWaiter(a.Second) != holds.None && !t.over(a.First, second.From):
			t.letInDead(a.First, a.Second)
		default:
			t.handOver(a.First, a.Second, nil, nil)
		}
		t.blame(a.Second.Acquire)
		end := first
		if second.To < first.To {
			end = second
		}
		t.From, t.To = second.From, end.To
		for _, b := range []holds.Belief{first, second} {
			if b.End != holds.None {
				t.cite(b.End)
			}
		}
		both := "So " + who(t.acquire(a.First)) + " and " + who(t.acquire(a.Second)) + " both believed that they held the lock"
		if t.acquire(a.First).Client == t.acquire(a.Second).Client {
			both = "So " + who(t.acquire(a.First)) + " believed that it held the lock under two grants at once"
		}
		switch {
		case end.To == history.Never:
			t.say(both, " from ", t.at(t.From), " on")
		case t.at(t.From) == t.at(t.To):
			t.say(both, ", for a moment, at ", t.at(t.From))
		default:
			t.say(both, " from ", t.at(t.From), " to ", t.at(t.To))
		}
	})
}

// handOver tells how the lock went from old, which had not released it, to next.
// Each did some deeds with it.
func (t *teller) handOver(old, next *holds.Hold, oldDid, nextDid deeds) {
	at := t.heldBy(next)
	if t.over(old, at) {
		t.blame(t.lapse(old, oldDid, at))
		t.say(list(t.granted(next), nextDid))
		return
	}
	t.holding(old, oldDid, at)
	t.putOut(old, t.acquire(next))
	t.say(t.granted(next), ", while ", t.stillLive(old, at))
	if did := list("", nextDid); did != "" {
		t.say(who(t.acquire(next)), " ", did)
	}
}

// letInDead tells of a waiter that was let in beside holder after its session had ended.
func (t *teller) letInDead(holder, waiter *holds.Hold) {
	at := t.heldBy(waiter)
	t.holding(holder, nil, at)
	t.waitedInVain(waiter, t.deadWaiter(waiter), nil)
	t.blame(waiter.Acquire)
	t.say("At that time ", t.stillLive(holder, at))
}
