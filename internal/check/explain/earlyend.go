package explain

import (
	"slices"
	"time"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/holds"
)

// earlyEnd tells what took the lock from victim, whose lease was live, before
// proof showed that it was gone. It blames what it finds.
func (e *explainer) earlyEnd(victim *holds.Hold, proof *history.Op) {
	holder, at := e.acquire(victim), min(proof.Return, e.End)
	if e.factsOnly {
		e.faults(holder.Call, at, holder, proof)
		return
	}
	stale, sure := e.findStaleRelease(victim, proof)
	fault := firstOf(e.findFault(losesLease, holder.Call, at), e.findFault(skewsClock, holder.Call, at, holder, proof))
	staleIsLikeliest := sure || fault == holds.None
	inner := e.InnerRelease(victim, at)
	renewal := e.LeaseAt(victim, at).ClaimedBy
	switch {
	case stale != holds.None && staleIsLikeliest:
		e.staleRelease(stale, victim, sure)
	case fault != holds.None:
		e.faults(holder.Call, at, holder, proof)
		e.fault(fault)
		e.blame(fault)
	case inner != holds.None:
		e.say(who(holder), " held the lock more than once, so its release at ", e.at(e.cite(inner).Call),
			" should have left the lock held, but it seems to have freed it")
		e.blame(inner)
	case renewal != victim.Acquire && holds.Claim(holder) <= at:
		e.faults(holder.Call, at, holder, proof)
		e.say("The renewal was accepted, but seems not to have been kept")
		e.blame(renewal)
	default:
		e.otherSession(holder, at)
		e.faults(holder.Call, at, holder, proof)
		e.otherClock(holder.Call, at)
	}
}

// otherClock blames a third client's wrong clock, by which it may have cleared a
// live lease away without getting the lock itself.
func (e *explainer) otherClock(from, to time.Duration) {
	for _, i := range slices.Backward(e.Faults) {
		f := &e.Ops[i]
		if effects[f.Fault] == skewsClock && affects(f, from, to, f) {
			e.fault(i)
			e.blame(i)
			return
		}
	}
}

// otherSession tells of an expire that a reader might take for an excuse.
func (e *explainer) otherSession(holder *history.Op, by time.Duration) {
	for _, i := range slices.Backward(e.Expires(holder.Client)) {
		x := &e.Ops[i]
		if x.Call <= by && x.Return >= holder.Call && !holds.SameSession(x.Session, holder.Session) {
			e.say("A session of ", whose(x), " ended ", e.during(e.cite(i)), ", but not the one that held the lock")
			return
		}
	}
}

// findStaleRelease looks for the release of a hold that was already over, which can
// have landed while victim had the lock and before proof. It is sure of a release that
// was under way in that time, and not of one that had only gone unanswered. It prefers
// a sure one, and then the latest.
func (e *explainer) findStaleRelease(victim *holds.Hold, proof *history.Op) (found int, sure bool) {
	from := e.HeldBy(victim)
	inTransit := e.inTransit(from)
	underWay, unanswered := holds.None, holds.None
	for n := range e.Holds {
		h := &e.Holds[n]
		if h == victim {
			continue
		}
		for _, i := range h.Later {
			op := &e.Ops[i]
			canLand := op.Kind == history.Release && op.Outcome != history.No && op.Call <= proof.Return && holds.End(op) >= from
			switch {
			case !canLand || !e.nothingToFree(h, i, from):
			case op.Return >= from:
				underWay = e.later(underWay, i)
			case inTransit(op):
				unanswered = e.later(unanswered, i)
			}
		}
	}
	return firstOf(underWay, unanswered), underWay != holds.None
}

// later returns whichever of two operations was called later, or i on a tie. i may be holds.None.
func (e *explainer) later(i, j int) int {
	if i == holds.None || e.Ops[j].Call > e.Ops[i].Call {
		return j
	}
	return i
}

// inTransit returns a test of whether there is reason to think that an unanswered
// release was still on its way at a given time: a fault on its node lasted until
// then, or the history records no faults and nobody was granted the lock in between.
func (e *explainer) inTransit(at time.Duration) func(release *history.Op) bool {
	if len(e.Faults) > 0 {
		lasting := slices.DeleteFunc(slices.Clone(e.Faults), func(i int) bool {
			return effects[e.Ops[i].Fault] == skewsClock || e.Ops[i].Return < at
		})
		return func(release *history.Op) bool {
			return slices.ContainsFunc(lasting, func(i int) bool { return affects(&e.Ops[i], release.Call, release.Return, release) })
		}
	}
	lastGrant := -history.Never
	for n := range e.Holds {
		h := &e.Holds[n]
		if e.Granted(h) && e.HeldBy(h) < at {
			lastGrant = max(lastGrant, e.HeldBy(h))
		}
	}
	return func(release *history.Op) bool { return lastGrant <= release.Call }
}

// nothingToFree reports whether h had nothing left for release to free at a given time.
func (e *explainer) nothingToFree(h *holds.Hold, release int, at time.Duration) bool {
	if !e.Granted(h) {
		return true
	}
	if e.acquire(h).Call > at {
		return false
	}
	first := e.ownRelease(h)
	retried := first != holds.None && e.Ops[first].Call < e.Ops[release].Call
	return retried || e.lapsed(h, at)
}

// staleRelease tells how release i freed victim, which was not its own hold.
func (e *explainer) staleRelease(i int, victim *holds.Hold, sure bool) {
	release, from := e.cite(i), e.HeldBy(victim)
	e.blame(i)
	e.alreadyOver(e.HoldOf(i), release, from)
	e.faults(release.Call, min(release.Return, e.End), release)
	sent, freed := e.at(release.Call), "freed "+whose(e.acquire(victim))+" hold"
	switch {
	case !sure:
		e.say(whose(release), " release, sent at ", sent, ", got no answer: it may have arrived late and ", freed)
	case release.Call < from:
		e.say(whose(release), " release, begun at ", sent, ", was still under way: that stale release ", freed)
	default:
		e.say(who(release), " released the lock at ", sent, " all the same, and that stale release ", freed)
	}
}

// alreadyOver tells why h, the hold of release, was over at a given time.
func (e *explainer) alreadyOver(h *holds.Hold, release *history.Op, at time.Duration) {
	if !e.Granted(h) {
		e.say(who(release), " had never been told that it had the lock")
		return
	}
	acquire, end := e.cite(h.Acquire), e.LapseBy(h, at)
	switch end.Cause {
	case holds.RanOut:
		paused, _ := e.pause(release, acquire.Call, at)
		granted := who(acquire) + " had been granted it back at " + e.at(acquire.Return)
		when := "at " + e.at(end.At)
		if acquire.Renewed {
			when = "by " + e.at(at)
		}
		e.say(list(granted, nil, paused), ", but its lease had run out ", when)
	case holds.Expired:
		e.say(who(acquire), " had held it earlier, but its session had ended ", e.during(e.cite(end.Op)))
	default:
		e.say(who(acquire), " had held it earlier, and had already sent a release")
	}
}
