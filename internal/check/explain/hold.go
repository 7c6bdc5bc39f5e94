package explain

import (
	"time"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/holds"
)

func (t *teller) acquire(h *holds.Hold) *history.Op { return &t.Ops[h.Acquire] }

// heldBy is the first time at which h was known to have the lock.
func (t *teller) heldBy(h *holds.Hold) time.Duration {
	if t.Granted(h) {
		return t.acquire(h).Return
	}
	if i := t.successAfter(h, -history.Never); i != holds.None {
		return t.Ops[i].Return
	}
	return t.acquire(h).Call
}

// successAfter returns h's first later call to succeed at from or after.
func (t *teller) successAfter(h *holds.Hold, from time.Duration) int {
	for _, i := range h.Later {
		if op := &t.Ops[i]; holds.Proves(op) && op.Return >= from {
			return i
		}
	}
	return holds.None
}

// lease returns when h's lease was to run out, as its client knew at a given
// time, and the acquire or renewal that said so.
func (t *teller) lease(h *holds.Hold, at time.Duration) (time.Duration, int) {
	until, by := holds.Claim(t.acquire(h)), h.Acquire
	for _, i := range h.Later {
		if op := &t.Ops[i]; holds.Proves(op) && op.Kind != history.Release && op.Return <= at && holds.Claim(op) > until {
			until, by = holds.Claim(op), i
		}
	}
	return until, by
}

// over reports whether h's lease or session can have ended by a given time.
func (t *teller) over(h *holds.Hold, by time.Duration) bool {
	until, _ := t.lease(h, by)
	return until <= by || t.Expiry(h, by) != holds.None
}

// deadWaiter returns the expire of h's session that came before h's answer did.
func (t *teller) deadWaiter(h *holds.Hold) int {
	acquire := t.acquire(h)
	if !t.Granted(h) {
		return holds.None
	}
	for _, i := range t.Expires(acquire.Client) {
		x := &t.Ops[i]
		if x.Session != "" && x.Session == acquire.Session && holds.End(x) < acquire.Call {
			return i
		}
	}
	i := t.Expiry(h, acquire.Return)
	if i != holds.None && holds.End(&t.Ops[i]) < acquire.Return {
		return i
	}
	return holds.None
}

// granted is a clause for how h began.
func (t *teller) granted(h *holds.Hold) string {
	op := t.cite(h.Acquire)
	what := t.theLock()
	if op.Shared {
		what = "a shared hold on " + what
	}
	if op.Outcome != history.OK {
		return who(op) + " asked for " + what + " at " + t.at(op.Call) + " without learning the outcome"
	}
	return who(op) + " was granted " + what + " at " + t.at(op.Return)
}

// lapse tells how h began, what it did, and how it ended by a given time without
// a release. It returns what is most to blame: a fault, an expire, or the grant.
func (t *teller) lapse(h *holds.Hold, did deeds, by time.Duration) int {
	op := t.acquire(h)
	if x := t.deadWaiter(h); x != holds.None {
		t.waitedInVain(h, x, did)
		return h.Acquire
	}
	until, claim := t.lease(h, by)
	if t.Granted(h) && until <= op.Return {
		t.say(who(t.cite(h.Acquire)), " asked for ", t.theLock(), " at ", t.at(op.Call), ", and its lease ran out at ", t.at(until))
		t.faults(op.Call, op.Return, op)
		t.say(list(who(op)+" learned of the grant only at "+t.at(op.Return), did))
		return h.Acquire
	}
	paused, cause := t.pause(op, op.Call, by)
	t.say(list(t.granted(h), did, paused))
	its, told := "Its", len(t.sentences)
	if last := t.faults(op.Call, by, op); cause == holds.None {
		cause = last
	}
	if len(t.sentences) > told {
		its = whose(op)
	}
	x := t.Expiry(h, by)
	switch {
	case until <= by && claim != h.Acquire:
		t.say(its, " lease, last renewed at ", t.at(t.cite(claim).Return), ", ran out at ", t.at(until))
	case until <= by:
		t.say(its, " lease ran out at ", t.at(until))
	case x != holds.None:
		t.say(its, " session ended ", t.during(t.cite(x)), ", and the server took the lock back")
		if cause == holds.None {
			cause = x
		}
	}
	if cause == holds.None {
		return h.Acquire
	}
	return cause
}

// waitedInVain tells of a grant that came after the end of its session, x.
func (t *teller) waitedInVain(h *holds.Hold, x int, did deeds) {
	op, expire := t.cite(h.Acquire), t.cite(x)
	if expire.Return < op.Call {
		t.say(whose(op), " session ended ", t.during(expire), ", but it asked for ", t.theLock(), " on that session at ", t.at(op.Call))
	} else {
		t.say(who(op), " asked for ", t.theLock(), " at ", t.at(op.Call))
		t.faults(op.Call, expire.Return, op)
		t.say(whose(op), " session ended ", t.during(expire), ", while it was still waiting")
	}
	t.say(list(who(op)+" was told at "+t.at(op.Return)+" that it had the lock", did), ", though a dead session holds nothing")
}

// holding tells how h began, what it did, and why it was still live at a given time.
func (t *teller) holding(h *holds.Hold, did deeds, at time.Duration) {
	granted := t.granted(h)
	switch until, claim := t.lease(h, at); {
	case until == history.Never:
		t.say(list(granted, did))
	case claim == h.Acquire:
		t.say(list(granted+" with a lease until "+t.at(until), did))
	default:
		t.say(list(granted, did, t.renewed(claim)), ", with a lease until ", t.at(until))
	}
	t.gaveUp(h, at)
}

// gaveUp tells of an error on which h's client had stopped believing by a given time.
func (t *teller) gaveUp(h *holds.Hold, by time.Duration) {
	b, believed := t.Belief(h)
	if !believed || b.End == holds.None || b.To > by || t.Ops[b.End].Kind != history.Stop || t.Ops[b.End].Error == "" {
		return
	}
	stop := t.cite(b.End)
	reason := ""
	if stop.Text != "" {
		reason = ": " + plain(stop.Text)
	}
	t.say(who(stop), " stopped using the lock at ", t.at(stop.Call), reason, because(stop))
}

func (t *teller) renewed(i int) string {
	if t.cite(i).Kind == history.Acquire {
		return "entered it again at " + t.at(t.Ops[i].Return)
	}
	return "renewed it at " + t.at(t.Ops[i].Return)
}

// stillLive is a clause that says that h had not ended.
func (t *teller) stillLive(h *holds.Hold, at time.Duration) string {
	if until, _ := t.lease(h, at); until != history.Never {
		return whose(t.acquire(h)) + " lease was still live"
	}
	return who(t.acquire(h)) + " still held it"
}

// lastsTo is when h was first free to go after a given time: at its last
// release, or when its lease ran out.
func (t *teller) lastsTo(h *holds.Hold, after time.Duration) time.Duration {
	until, _ := t.lease(h, history.Never)
	if b, ok := t.Belief(h); ok && b.End != holds.None && t.Ops[b.End].Kind == history.Release {
		until = min(until, b.To)
	}
	return max(until, after)
}
