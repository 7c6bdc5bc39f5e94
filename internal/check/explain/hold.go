package explain

import (
	"time"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/holds"
)

func (e *explainer) acquire(h *holds.Hold) *history.Op { return &e.Ops[h.Acquire] }

// lapsed reports whether h's lease had run out, or its session had ended, by a given time.
func (e *explainer) lapsed(h *holds.Hold, by time.Duration) bool {
	return e.LapseBy(h, by).Cause != holds.Unended
}

// expiredWaiting reports whether h's session had ended before its grant was answered.
func (e *explainer) expiredWaiting(h *holds.Hold) bool { return e.ExpireBeforeGrant(h) != holds.None }

// ownRelease returns the release that ended the belief in h, or holds.None if a stop
// ended it or nothing did.
func (e *explainer) ownRelease(h *holds.Hold) int {
	b, _ := e.Belief(h)
	if !e.Granted(h) || b.End == holds.None || e.Ops[b.End].Kind != history.Release {
		return holds.None
	}
	return b.End
}

// granted is a clause for how h began.
func (e *explainer) granted(h *holds.Hold) string {
	op := e.cite(h.Acquire)
	what := e.theLock()
	if op.Shared {
		what = "a shared hold on " + what
	}
	if op.Outcome != history.OK {
		return who(op) + " asked for " + what + " at " + e.at(op.Call) + " without learning the outcome"
	}
	return who(op) + " was granted " + what + " at " + e.at(op.Return)
}

// lapse tells how h began, what it did, and how it ended by a given time without
// a release. It returns what is most to blame: a fault, an expire, or the grant.
func (e *explainer) lapse(h *holds.Hold, did clauses, by time.Duration) int {
	op := e.acquire(h)
	if e.expiredWaiting(h) {
		e.grantAfterExpiry(h, did)
		return h.Acquire
	}
	until := e.LeaseAt(h, by).Until
	if e.Granted(h) && until <= op.Return {
		e.say(who(e.cite(h.Acquire)), " asked for ", e.theLock(), " at ", e.at(op.Call), ", and its lease ran out at ", e.at(until))
		e.faults(op.Call, op.Return, op)
		e.say(list(who(op)+" learned of the grant only at "+e.at(op.Return), did))
		return h.Acquire
	}
	paused, pause := e.pause(op, op.Call, by)
	e.say(list(e.granted(h), did, paused))
	lastFault := e.faults(op.Call, by, op)
	its := "Its"
	if lastFault != holds.None {
		its = whose(op)
	}
	end, expire := e.LapseBy(h, by), holds.None
	switch {
	case end.Cause == holds.RanOut && op.Renewed:
		e.say(its, " lease, which the lock renews by itself, had run out by ", e.at(by))
	case end.Cause == holds.RanOut && end.Op != h.Acquire:
		e.say(its, " lease, last renewed at ", e.at(e.cite(end.Op).Return), ", ran out at ", e.at(end.At))
	case end.Cause == holds.RanOut:
		e.say(its, " lease ran out at ", e.at(end.At))
	case end.Cause == holds.Expired:
		expire = end.Op
		e.say(its, " session ended ", e.during(e.cite(expire)), ", and the server took the lock back")
	}
	return firstOf(pause, lastFault, expire, h.Acquire)
}

// firstOf returns the first of ops that is not holds.None, or else holds.None.
func firstOf(ops ...int) int {
	for _, i := range ops {
		if i != holds.None {
			return i
		}
	}
	return holds.None
}

// grantAfterExpiry tells of a grant that came after the end of its session.
func (e *explainer) grantAfterExpiry(h *holds.Hold, did clauses) {
	op, expire := e.cite(h.Acquire), e.cite(e.ExpireBeforeGrant(h))
	ended := whose(op) + " session ended " + e.during(expire)
	if expire.Return < op.Call {
		e.say(ended, ", but it asked for ", e.theLock(), " on that session at ", e.at(op.Call))
	} else {
		e.say(who(op), " asked for ", e.theLock(), " at ", e.at(op.Call))
		e.faults(op.Call, expire.Return, op)
		e.say(ended, ", while it was still waiting")
	}
	e.say(list(who(op)+" was told at "+e.at(op.Return)+" that it had the lock", did), ", though a dead session holds nothing")
}

// holding tells how h began, what it did, and why it was still live at a given time.
func (e *explainer) holding(h *holds.Hold, did clauses, at time.Duration) {
	granted, lease := e.granted(h), e.LeaseAt(h, at)
	switch {
	case lease.Until == history.Never:
		e.say(list(granted, did))
	case lease.ClaimedBy == h.Acquire:
		e.say(list(granted+" with a lease until "+e.at(lease.Until), did))
	default:
		e.say(list(granted, did, e.renewed(lease.ClaimedBy)), ", with a lease until ", e.at(lease.Until))
	}
	e.gaveUp(h, at)
}

// gaveUp tells of an error on which h's client had stopped believing by a given time.
func (e *explainer) gaveUp(h *holds.Hold, by time.Duration) {
	b, believed := e.Belief(h)
	if !believed || b.End == holds.None || b.To > by || e.Ops[b.End].Kind != history.Stop || e.Ops[b.End].Error == "" {
		return
	}
	stop := e.cite(b.End)
	reason := ""
	if stop.Text != "" {
		reason = ": " + plain(stop.Text)
	}
	e.say(who(stop), " stopped using the lock at ", e.at(stop.Call), reason, because(stop))
}

// renewed is a clause for the renewal or re-entry i.
func (e *explainer) renewed(i int) string {
	if e.cite(i).Kind == history.Acquire {
		return "entered it again at " + e.at(e.Ops[i].Return)
	}
	return "renewed it at " + e.at(e.Ops[i].Return)
}

// stillLive is a clause that says that h had not ended.
func (e *explainer) stillLive(h *holds.Hold, at time.Duration) string {
	if e.LeaseAt(h, at).Until != history.Never {
		return whose(e.acquire(h)) + " lease was still live"
	}
	return who(e.acquire(h)) + " still held it"
}

// promisedUntil is how long h's client could count on the lock: until its release, or the
// end of its last lease. The end of a session does not count, since the client does not
// see it. The result is no earlier than a given time.
func (e *explainer) promisedUntil(h *holds.Hold, notBefore time.Duration) time.Duration {
	until, release := e.LeaseAt(h, history.Never).Until, e.ownRelease(h)
	if release != holds.None {
		until = min(until, e.Ops[release].Call)
	}
	return max(until, notBefore)
}
