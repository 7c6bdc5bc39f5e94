package explain

import (
	"strings"
	"time"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/check/decide"
	"github.com/locksim/locksim/internal/holds"
)

// Lease tells how the lock broke its word.
func (t Teller) Lease(l *holds.Lock, a decide.Answer) Story {
	return t.explain(l, func(e *explainer) {
		switch {
		case a.Second != nil && e.IsSemaphore():
			e.extraHolder(a)
		case a.Second != nil:
			e.twoHolders(a.First, a.Second)
		case a.Op == holds.None:
			e.noLegalOrder(a.First)
		case e.Ops[a.Op].Outcome == history.No:
			e.denied(a.First, a.Op)
		default:
			e.falseSuccess(a.First, a.Op, a.Other)
		}
	})
}

// twoHolders tells of two conflicting holds that the server had at once.
func (e *explainer) twoHolders(first, second *holds.Hold) {
	if e.HeldBy(second) < e.HeldBy(first) {
		first, second = second, first
	}
	at := e.HeldBy(second)
	e.From, e.To = at, min(e.promisedUntil(first, at), e.promisedUntil(second, at))
	late := e.SuccessAfter(first, at)
	switch {
	case e.expiredWaiting(first):
		e.handOver(first, second, nil, nil)
		e.say("Nothing had ended ", whose(e.acquire(first)), " grant by then, so the lock had let in two holders")
	case late != holds.None && e.lapsed(first, at):
		e.lapsedHolder(first, second, late)
	case e.expiredWaiting(second):
		e.expiredWaiter(first, second)
	case !e.Granted(second):
		e.holding(first, nil, at)
		e.say(e.granted(second))
		e.staleSuccess(e.SuccessAfter(second, at), first)
	case e.lapsed(first, at):
		// Each pair of holds fits, and it takes a third to leave no room.
		e.blame(second.Acquire)
		e.handOver(first, second, nil, nil)
		e.say("That alone is allowed, but with the grants before them there is no order ",
			"in which each holder keeps the lock for as long as it was promised")
	default:
		e.handOver(first, second, nil, nil)
		e.say("A lock must let nobody in until its holder has released it, or the holder's lease or session has ended")
	}
	e.blame(second.Acquire)
}

// lapsedHolder tells of a call that succeeded for old after the lock had gone to next.
func (e *explainer) lapsedHolder(old, next *holds.Hold, late int) {
	e.blame(late)
	// The lock may have changed hands again, and the last holder is the one harmed.
	harmed := e.holderDuring(&e.Ops[late])
	if harmed != nil && e.HeldBy(harmed) > e.HeldBy(next) {
		next, e.From = harmed, e.HeldBy(harmed)
	}
	e.handOver(old, next, nil, nil)
	e.staleSuccess(late, next)
	e.To = e.Ops[late].Return
}

// staleSuccess tells of success i, which came after holder had been granted the lock.
func (e *explainer) staleSuccess(i int, holder *holds.Hold) {
	e.blame(i)
	op, other := e.cite(i), e.acquire(holder)
	accepted := whose(op) + " " + noun(op) + " was accepted at " + e.at(op.Return) + ", after the lock had gone to " + who(other)
	until := holds.Claim(op)
	switch {
	case op.Kind == history.Release && !e.factsOnly && e.promisedUntil(holder, e.HeldBy(holder)) >= op.Call:
		e.say(accepted, ": that stale release freed a hold that was not its own")
	case op.Kind == history.Release:
		e.say(accepted, ": that stale release should have been told that it no longer held the lock")
	case until != history.Never:
		e.say(accepted, ": it promised ", who(op), " a lease until ", e.at(until), " on a lock that it had lost")
	default:
		e.say(accepted, ": it told ", who(op), " that it still held a lock that it had lost")
	}
}

// denied tells of a holder that was told that it did not hold the lock.
func (e *explainer) denied(h *holds.Hold, i int) {
	op := e.cite(i)
	told := whose(op) + " " + noun(op) + " at " + e.at(op.Call) + " was told that it did not hold the lock"
	if !strings.Contains(op.Error, "held") {
		told += because(op)
	}
	e.From, e.To = e.HeldBy(h), op.Return
	late := e.SuccessAfter(h, op.Return)
	if late != holds.None && e.lapsed(h, op.Return) {
		e.lapse(h, nil, op.Return)
		e.say(told)
		e.say("Yet its ", noun(e.cite(late)), " was accepted at ", e.at(e.Ops[late].Return), ", as if it had held the lock all along")
		e.blame(late)
		e.To = e.Ops[late].Return
		return
	}
	other := e.intruder(h, op.Call)
	if other != nil && !e.IsSemaphore() {
		e.handOver(h, other, nil, nil)
		e.blame(other.Acquire)
		e.say("Then ", told)
		e.From = e.HeldBy(other)
		return
	}
	e.holding(h, nil, op.Return)
	e.earlyEnd(h, op)
	if e.LeaseAt(h, op.Return).Until == history.Never {
		e.say(told, ", though it had not given the lock up, and the history shows no lease or session that had ended")
	} else {
		e.say(told, ", though it had not given the lock up, and its lease was still live")
	}
	e.blame(i)
}

// falseSuccess tells of a call that succeeded when its grant could not hold the
// lock: after ender, or with no acquire before it.
func (e *explainer) falseSuccess(h *holds.Hold, i, ender int) {
	e.blame(i)
	op := e.cite(i)
	e.From, e.To = op.Call, op.Return
	if ender == holds.None {
		e.say(whose(op), " ", noun(op), " of ", e.theLock(), " was accepted at ", e.at(op.Return),
			", though it had not been granted the lock")
		e.currentHolder(op)
		return
	}
	e.From = e.Ops[ender].Call
	if e.Ops[ender].Kind == history.Expire {
		e.lapse(h, nil, holds.End(&e.Ops[ender]))
	} else {
		e.say(e.granted(h), " and released it at ", e.at(e.Ops[ender].Call))
	}
	e.cite(ender)
	e.say("Yet a later ", noun(op), " by ", who(op), " was accepted at ", e.at(op.Return), ", as if it still held the lock")
	e.currentHolder(op)
}

// holderDuring returns another grant's hold that was live and believed in during op.
func (e *explainer) holderDuring(op *history.Op) *holds.Hold {
	for n := range e.Holds {
		h := &e.Holds[n]
		b, believed := e.Belief(h)
		believedThen := believed && b.From <= op.Return && b.To >= op.Call
		if believedThen && e.acquire(h).Grant != op.Grant && !e.lapsed(h, op.Call) {
			return h
		}
	}
	return nil
}

// currentHolder names the client that had the lock when op wrongly succeeded.
func (e *explainer) currentHolder(op *history.Op) {
	h := e.holderDuring(op)
	if h != nil && !e.IsSemaphore() {
		e.say("The lock was ", whose(e.cite(h.Acquire)), " at that time, granted at ", e.at(e.HeldBy(h)))
	}
}

// intruder returns the first hold that conflicts with h and was granted between
// h's grant and a given time, while h was live.
func (e *explainer) intruder(h *holds.Hold, by time.Duration) *holds.Hold {
	var first *holds.Hold
	for n := range e.Holds {
		other := &e.Holds[n]
		if !e.Granted(other) || !e.Conflict(h, other) {
			continue
		}
		at := e.HeldBy(other)
		if at > e.HeldBy(h) && at <= by && !e.lapsed(h, at) {
			first, by = other, at
		}
	}
	return first
}

// noLegalOrder tells of a hold whose own calls overlap and fit no order.
func (e *explainer) noLegalOrder(h *holds.Hold) {
	e.say(e.granted(h))
	e.From, e.To = e.HeldBy(h), e.HeldBy(h)
	for _, i := range h.Later[:min(len(h.Later), 20)] {
		e.To = max(e.To, e.cite(i).Call)
	}
	e.say("Its re-entries, renewals and releases up to ", e.at(e.To), " got answers that no order of them explains")
}
