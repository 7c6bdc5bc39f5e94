package explain

import (
	"slices"
	"time"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/holds"
)

// serverFaults can make a server forget a live lease.
var serverFaults = []string{history.FaultJump, history.FaultRestart, history.FaultFailover}

// putOut tells what took the lock from victim, whose lease was live, before
// proof showed that it was gone. It blames what it finds.
func (t *teller) putOut(victim *holds.Hold, proof *history.Op) {
	holder, at := t.acquire(victim), min(proof.Return, t.End)
	stale, sure := t.staleRelease(victim, proof)
	fault := t.findFault(serverFaults, holder.Call, at)
	if fault == holds.None {
		fault = t.findFault([]string{history.FaultSkew}, holder.Call, at, holder, proof)
	}
	inner := t.innerRelease(victim, at)
	_, renewal := t.lease(victim, at)
	switch {
	case stale != holds.None && (sure || fault == holds.None):
		t.tellStaleRelease(stale, victim, sure)
	case fault != holds.None:
		t.faults(holder.Call, at, holder, proof)
		t.fault(fault)
		t.blame(fault)
	case inner != holds.None:
		t.say(who(holder), " held the lock more than once, so its release at ", t.at(t.cite(inner).Call),
			" should have left the lock held, but it seems to have freed it")
		t.blame(inner)
	case renewal != victim.Acquire && holds.Claim(holder) <= at:
		t.faults(holder.Call, at, holder, proof)
		t.say("The renewal was accepted, but seems not to have been kept")
		t.blame(renewal)
	default:
		t.otherSession(holder, at)
		t.faults(holder.Call, at, holder, proof)
		t.otherClock(holder.Call, at)
	}
}

// otherClock blames a third client's wrong clock, by which it may have cleared a
// live lease away without getting the lock itself.
func (t *teller) otherClock(from, to time.Duration) {
	for _, i := range slices.Backward(t.Faults) {
		if f := &t.Ops[i]; f.Fault == history.FaultSkew && strikes(f, from, to, f) {
			t.fault(i)
			t.blame(i)
			return
		}
	}
}

// staleRelease looks for the release of a hold that was already over, which can
// have landed while victim had the lock and before proof. It is sure of one that
// was under way in that time, and not of one that had only gone unanswered.
func (t *teller) staleRelease(victim *holds.Hold, proof *history.Op) (found int, sure bool) {
	from := t.heldBy(victim)
	found, inTransit := holds.None, t.inTransit(from)
	for n := range t.Holds {
		h := &t.Holds[n]
		if h == victim {
			continue
		}
		for _, i := range h.Later {
			op := &t.Ops[i]
			if op.Kind != history.Release || op.Outcome == history.No || op.Call > proof.Return || holds.End(op) < from || !t.spent(h, i, from) {
				continue
			}
			under := op.Return >= from
			if !under && !inTransit(op) {
				continue
			}
			if found == holds.None || under && !sure || under == sure && op.Call > t.Ops[found].Call {
				found, sure = i, under
			}
		}
	}
	return found, sure
}

// inTransit returns a test of whether there is reason to think that an unanswered
// release was still on its way at a given time: a fault on its node lasted until
// then, or the history records no faults and nobody was granted the lock in between.
func (t *teller) inTransit(at time.Duration) func(release *history.Op) bool {
	if len(t.Faults) > 0 {
		lasting := slices.DeleteFunc(slices.Clone(t.Faults), func(i int) bool { return t.Ops[i].Fault == history.FaultSkew || t.Ops[i].Return < at })
		return func(release *history.Op) bool {
			return slices.ContainsFunc(lasting, func(i int) bool { return strikes(&t.Ops[i], release.Call, release.Return, release) })
		}
	}
	lastGrant := -history.Never
	for n := range t.Holds {
		if h := &t.Holds[n]; t.Granted(h) && t.heldBy(h) < at {
			lastGrant = max(lastGrant, t.heldBy(h))
		}
	}
	return func(release *history.Op) bool { return lastGrant <= release.Call }
}

// spent reports whether h had nothing left for release to free at a given time.
func (t *teller) spent(h *holds.Hold, release int, at time.Duration) bool {
	if !t.Granted(h) {
		return true
	}
	b, _ := t.Belief(h)
	retried := b.End != holds.None && t.Ops[b.End].Kind == history.Release && b.To < t.Ops[release].Call
	return t.acquire(h).Call <= at && (retried || t.over(h, at))
}

func (t *teller) tellStaleRelease(i int, victim *holds.Hold, sure bool) {
	release, h, from := t.cite(i), t.HoldOf(i), t.heldBy(victim)
	t.blame(i)
	switch until, x := t.ending(h, from); {
	case !t.Granted(h):
		t.say(who(release), " had never been told that it had the lock")
	case until <= from:
		paused, _ := t.pause(release, t.acquire(h).Call, from)
		t.say(list(who(t.cite(h.Acquire))+" had been granted it back at "+t.at(t.acquire(h).Return), nil, paused), ", but its lease had run out at ", t.at(until))
	case x != holds.None:
		t.say(who(t.cite(h.Acquire)), " had held it earlier, but its session had ended ", t.during(t.cite(x)))
	default:
		t.say(who(t.cite(h.Acquire)), " had held it earlier, and had already sent a release")
	}
	t.faults(release.Call, min(release.Return, t.End), release)
	holder := whose(t.acquire(victim))
	switch {
	case !sure:
		t.say(whose(release), " release, sent at ", t.at(release.Call), ", got no answer: it may have arrived late and freed ", holder, " hold")
	case release.Call < from:
		t.say(whose(release), " release, begun at ", t.at(release.Call), ", was still under way: that stale release freed ", holder, " hold")
	default:
		t.say(who(release), " released the lock at ", t.at(release.Call), " all the same, and that stale release freed ", holder, " hold")
	}
}

// ending returns h's lease and the expire, if any, as of a given time.
func (t *teller) ending(h *holds.Hold, by time.Duration) (time.Duration, int) {
	if h.Acquire == holds.None {
		return history.Never, holds.None
	}
	until, _ := t.lease(h, by)
	return until, t.Expiry(h, by)
}

// innerRelease returns the last release, by a given time, that should have left h held.
func (t *teller) innerRelease(h *holds.Hold, by time.Duration) int {
	found, depth := holds.None, 1
	for _, i := range h.Later {
		switch op := &t.Ops[i]; {
		case op.Call > by || op.Outcome == history.No:
		case op.Kind == history.Acquire && op.Outcome == history.OK:
			depth++
		case op.Kind == history.Release && depth > 1:
			depth, found = depth-1, i
		}
	}
	return found
}

// otherSession mentions an expire that a reader might take for an excuse.
func (t *teller) otherSession(holder *history.Op, by time.Duration) {
	for _, i := range slices.Backward(t.Expires(holder.Client)) {
		if x := &t.Ops[i]; x.Call <= by && x.Return >= holder.Call && !holds.SameSession(x.Session, holder.Session) {
			t.say("A session of ", whose(x), " ended ", t.during(t.cite(i)), ", but not the one that held the lock")
			return
		}
	}
}
