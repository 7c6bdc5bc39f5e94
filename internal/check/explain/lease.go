package explain

import (
	"strings"
	"time"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/check/decide"
	"github.com/locksim/locksim/internal/holds"
)

// Lease tells how the lock broke its word.
func Lease(l *holds.Lock, a decide.Answer) Story {
	return tell(l, func(t *teller) {
		switch {
		case a.Second != nil:
			t.twoHolders(a.First, a.Second)
		case a.Op == holds.None:
			t.tangle(a.First)
		case t.Ops[a.Op].Outcome == history.No:
			t.denied(a.First, a.Op)
		default:
			t.falseSuccess(a.First, a.Op, a.Other)
		}
	})
}

func (t *teller) twoHolders(first, second *holds.Hold) {
	if t.heldBy(second) < t.heldBy(first) {
		first, second = second, first
	}
	at := t.heldBy(second)
	t.From, t.To = at, min(t.lastsTo(first, at), t.lastsTo(second, at))
	late := t.successAfter(first, at)
	switch {
	case t.deadWaiter(first) != holds.None:
		t.handOver(first, second, nil, nil)
		t.say("Nothing had ended ", whose(t.acquire(first)), " grant by then, so the lock had let in two holders")
	case late != holds.None && t.over(first, at):
		t.lapsedHolder(first, second, late)
	case t.deadWaiter(second) != holds.None:
		t.letInDead(first, second)
	case !t.Granted(second):
		t.holding(first, nil, at)
		t.say(t.granted(second))
		t.notItsOwn(t.successAfter(second, at), first)
	case t.over(first, at):
		// Each pair of holds fits, and it takes a third to leave no room.
		t.blame(second.Acquire)
		t.handOver(first, second, nil, nil)
		t.say("That alone is allowed, but with the grants before them there is no order in which each holder keeps the lock for as long as it was promised")
	default:
		t.handOver(first, second, nil, nil)
		t.say("A lock must let nobody in until its holder has released it, or the holder's lease or session has ended")
	}
	t.blame(second.Acquire)
}

// lapsedHolder tells of a call that succeeded for old after the lock had gone to next.
func (t *teller) lapsedHolder(old, next *holds.Hold, late int) {
	t.blame(late)
	// The lock may have changed hands again, and the last holder is the one harmed.
	if h := t.holderDuring(&t.Ops[late]); h != nil && t.heldBy(h) > t.heldBy(next) {
		next, t.From = h, t.heldBy(h)
	}
	t.handOver(old, next, nil, nil)
	t.notItsOwn(late, next)
	t.To = t.Ops[late].Return
}

// notItsOwn tells of success i, which came after holder had been granted the lock.
func (t *teller) notItsOwn(i int, holder *holds.Hold) {
	t.blame(i)
	op, other := t.cite(i), t.acquire(holder)
	accepted := whose(op) + " " + noun(op) + " was accepted at " + t.at(op.Return) + ", after the lock had gone to " + who(other)
	switch until := holds.Claim(op); {
	case op.Kind == history.Release && t.lastsTo(holder, t.heldBy(holder)) >= op.Call:
		t.say(accepted, ": that stale release freed a hold that was not its own")
	case op.Kind == history.Release:
		t.say(accepted, ": that stale release should have been told that it no longer held the lock")
	case until != history.Never:
		t.say(accepted, ": it promised ", who(op), " a lease until ", t.at(until), " on a lock that it had lost")
	default:
		t.say(accepted, ": it told ", who(op), " that it still held a lock that it had lost")
	}
}

// denied tells of a holder that was told that it did not hold the lock.
func (t *teller) denied(h *holds.Hold, i int) {
	op := t.cite(i)
	told := whose(op) + " " + noun(op) + " at " + t.at(op.Call) + " was told that it did not hold the lock"
	if !strings.Contains(op.Error, "held") {
		told += because(op)
	}
	t.From, t.To = t.heldBy(h), op.Return
	if late := t.successAfter(h, op.Return); late != holds.None && t.over(h, op.Return) {
		t.lapse(h, nil, op.Return)
		t.say(told)
		t.say("Yet its ", noun(t.cite(late)), " was accepted at ", t.at(t.Ops[late].Return), ", as if it had held the lock all along")
		t.blame(late)
		t.To = t.Ops[late].Return
		return
	}
	if other := t.intruder(h, op.Call); other != nil {
		t.handOver(h, other, nil, nil)
		t.blame(other.Acquire)
		t.say("Then ", told)
		t.From = t.heldBy(other)
		return
	}
	t.holding(h, nil, op.Return)
	t.putOut(h, op)
	if until, _ := t.lease(h, op.Return); until == history.Never {
		t.say(told, ", though it had not given the lock up, and the history shows no lease or session that had ended")
	} else {
		t.say(told, ", though it had not given the lock up, and its lease was still live")
	}
	t.blame(i)
}

// falseSuccess tells of a call that succeeded when its grant could not hold the
// lock: after ender, or with no acquire before it.
func (t *teller) falseSuccess(h *holds.Hold, i, ender int) {
	t.blame(i)
	op := t.cite(i)
	t.From, t.To = op.Call, op.Return
	if ender == holds.None {
		t.say(whose(op), " ", noun(op), " of ", t.theLock(), " was accepted at ", t.at(op.Return), ", though it had not been granted the lock")
		t.robbed(op)
		return
	}
	if t.From = t.Ops[ender].Call; t.Ops[ender].Kind == history.Expire {
		t.lapse(h, nil, holds.End(&t.Ops[ender]))
	} else {
		t.say(t.granted(h), " and released it at ", t.at(t.Ops[ender].Call))
	}
	t.cite(ender)
	t.say("Yet a later ", noun(op), " by ", who(op), " was accepted at ", t.at(op.Return), ", as if it still held the lock")
	t.robbed(op)
}

// holderDuring returns another grant's hold that was live and believed in during op.
func (t *teller) holderDuring(op *history.Op) *holds.Hold {
	for n := range t.Holds {
		h := &t.Holds[n]
		if b, ok := t.Belief(h); ok && t.acquire(h).Grant != op.Grant && b.From <= op.Return && b.To >= op.Call && !t.over(h, op.Call) {
			return h
		}
	}
	return nil
}

// robbed names the client that had the lock when op wrongly succeeded.
func (t *teller) robbed(op *history.Op) {
	if h := t.holderDuring(op); h != nil {
		t.say("The lock was ", whose(t.cite(h.Acquire)), " at that time, granted at ", t.at(t.heldBy(h)))
	}
}

// intruder returns the first hold that conflicts with h and was granted between
// h's grant and a given time, while h was live.
func (t *teller) intruder(h *holds.Hold, by time.Duration) *holds.Hold {
	var first *holds.Hold
	for n := range t.Holds {
		other := &t.Holds[n]
		if other == h || !t.Granted(other) || t.acquire(h).Shared && t.acquire(other).Shared {
			continue
		}
		if at := t.heldBy(other); at > t.heldBy(h) && at <= by && !t.over(h, at) {
			first, by = other, at
		}
	}
	return first
}

// tangle tells of a hold whose own calls overlap and fit no order.
func (t *teller) tangle(h *holds.Hold) {
	t.say(t.granted(h))
	t.From, t.To = t.heldBy(h), t.heldBy(h)
	for _, i := range h.Later[:min(len(h.Later), 20)] {
		t.To = max(t.To, t.cite(i).Call)
	}
	t.say("Its re-entries, renewals and releases up to ", t.at(t.To), " got answers that no order of them explains")
}
