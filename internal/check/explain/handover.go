package explain

import (
	"time"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/check/decide"
	"github.com/locksim/locksim/internal/holds"
)

// Handover tells of a call that a free lock refused, or kept waiting.
func (t Teller) Handover(l *holds.Lock, a decide.Answer) Story {
	return t.explain(l, func(e *explainer) {
		op := e.cite(a.Op)
		e.From, e.To = a.Wait.From, a.Wait.To
		if op.Kind == history.Release {
			e.hungRelease(a)
			return
		}
		if e.IsSemaphore() {
			e.freePermit(a)
			return
		}
		last := e.lastToLetGo(a)
		release := e.lastHolder(last, a.Wait.From)
		e.faults(op.Call, a.Wait.From, op)
		e.keptOut(a, "nobody held it or was asking for it", "nobody was using it")
		if !e.factsOnly {
			e.whyNotTaken(a, last, release)
		}
	})
}

// allowed is a clause for how long a call may be out.
func allowed(a decide.Answer) string {
	if a.Troubled {
		return length(a.Allowed) + " is allowed, with time for what a fault or a failed call left behind to run out"
	}
	return length(a.Allowed) + " is allowed"
}

// callEnd is a sentence on how a call ended.
func (e *explainer) callEnd(op *history.Op) string {
	switch {
	case op.Return == history.Never:
		return "That call never returned"
	case op.Kind == history.Acquire && op.Outcome == history.OK:
		return "It was granted the lock at " + e.at(op.Return)
	case op.Deadline != 0 && op.Deadline <= op.Return:
		return "Its caller gave up at " + e.at(max(op.Deadline, op.Call))
	}
	return "That call ended at " + e.at(op.Return) + because(op)
}

func (e *explainer) hungRelease(a decide.Answer) {
	op, h := &e.Ops[a.Op], e.HoldOf(a.Op)
	e.blame(a.Op)
	if e.Granted(h) {
		e.say(e.granted(h))
		e.faults(e.acquire(h).Call, a.Wait.From, op)
	}
	for _, i := range h.Later {
		before := &e.Ops[i]
		if before.Kind == history.Release && before.Return < op.Call && before.Outcome == history.Unknown {
			e.say(whose(op), " release at ", e.at(e.cite(i).Call), " failed", because(before))
		}
	}
	e.say(who(op), " began a release at ", e.at(op.Call), ", and was still in it at ", e.at(e.To))
	e.say("No fault stood in its way from ", e.at(e.From), " on, and ", allowed(a))
	e.say(e.callEnd(op))
}

// lastToLetGo returns the hold that was last in use before a wait, or nil. Among
// readers that need not be the last to have been granted.
func (e *explainer) lastToLetGo(a decide.Answer) *holds.Hold {
	var last *holds.Hold
	latest := -history.Never
	for n := range e.Holds {
		h := &e.Holds[n]
		if !e.Granted(h) || e.HeldBy(h) > a.Wait.From {
			continue
		}
		end := e.usedUntil(h)
		if end >= latest {
			last, latest = h, end
		}
	}
	return last
}

// usedUntil is when a granted hold's client let go of it, or crashed.
func (e *explainer) usedUntil(h *holds.Hold) time.Duration {
	end, letGo := e.CrashDuring(e.acquire(h)), e.LetGo(h)
	if letGo != holds.None {
		end = min(end, e.Ops[letGo].Call)
	}
	return end
}

// lastHolder tells of last, which may be nil, up to a given time. It returns its outermost release, or holds.None.
func (e *explainer) lastHolder(last *holds.Hold, by time.Duration) int {
	if last == nil {
		return holds.None
	}
	holder, end := e.acquire(last), e.LetGo(last)
	e.say(e.granted(last))
	e.faults(holder.Call, by, holder)
	if end == holds.None || e.CrashDuring(holder) <= e.Ops[end].Call {
		return holds.None
	}
	op := e.cite(end)
	switch {
	case op.Kind == history.Stop:
		e.say(who(holder), " stopped using it at ", e.at(op.Call), ", with no release")
		return holds.None
	case op.Return == history.Never:
		e.say(who(holder), " called release at ", e.at(op.Call), ", which never returned")
	case failedRelease(op):
		e.say(who(holder), " called release at ", e.at(op.Call), ", which failed", because(op))
	default:
		e.say(who(holder), " released it at ", e.at(op.Call))
	}
	return end
}

func failedRelease(op *history.Op) bool { return op.Error != "" || op.Outcome == history.Unknown }

// whyNotTaken offers the likeliest reasons, since the history does not show the server's state.
func (e *explainer) whyNotTaken(a decide.Answer, last *holds.Hold, release int) {
	op := &e.Ops[a.Op]
	other, hold := e.heldElsewhere(a.Wait.From)
	failed := release != holds.None && failedRelease(&e.Ops[release])
	abandoned := a.Other != holds.None && e.Ops[a.Other].Kind == history.Acquire
	mayHaveSlept := release != holds.None && op.Call < e.Ops[release].Return
	// A waiter that another name blocks is let in when that is free, so one that is not has slept.
	_, stillHeld := e.heldElsewhere(a.Wait.To - decide.Settle)
	sleptOn := mayHaveSlept && stillHeld == nil
	switch {
	case abandoned && !failed:
		e.leftBehind(a.Other)
		e.From = a.Wait.From
		if mayHaveSlept {
			e.say("Or else ", who(op), " slept through ", whose(&e.Ops[release]), " release")
		}
	case failed:
		e.blame(release)
		e.say("Most likely that release left the lock held")
	case hold != nil && !sleptOn:
		e.blame(hold.Acquire)
		e.say("Meanwhile ", who(e.acquire(hold)), " held the lock ", quote(other.Name),
			". That may be the cause, though a hold on one name must not block another")
		if release != holds.None {
			e.say("Or else ", whose(&e.Ops[release]), " release did not free the lock")
		}
	case release == holds.None:
		e.blame(a.Op)
		if last != nil {
			e.say("Either ", who(op), " slept through the end of ", whose(e.acquire(last)), " hold, or that hold did not end in time")
		}
	case mayHaveSlept:
		e.blame(a.Op)
		e.say("Either ", who(op), " slept through ", whose(&e.Ops[release]), " release, or that release did not free the lock")
	default:
		e.blame(release)
		e.say("Most likely ", whose(&e.Ops[release]), " release did not free the lock")
	}
}

// heldElsewhere returns a hold on another name that was believed in at a given time, or nil.
func (e *explainer) heldElsewhere(at time.Duration) (*holds.Lock, *holds.Hold) {
	for _, other := range e.Locks {
		for n := range other.Holds {
			b, believed := other.Belief(&other.Holds[n])
			if other != e.Lock && believed && b.From <= at && at <= b.To {
				return other, b.Hold
			}
		}
	}
	return nil, nil
}

// keptOut tells of the acquire that was refused or kept waiting. uncontended and free say how the lock then stood.
func (e *explainer) keptOut(a decide.Answer, uncontended, free string) {
	op := &e.Ops[a.Op]
	asked := who(op) + " asked for " + e.theLock() + " at " + e.at(op.Call)
	switch {
	case a.Allowed == 0:
		e.say(asked, ", when ", uncontended, ", and was refused")
	case a.FirstTry:
		e.say(asked, ", when ", uncontended, ", and did not get it in the ", length(a.Allowed), " allowed")
		e.say(e.callEnd(op))
	default:
		e.say(asked, ", and waited from ", e.at(e.From), " to ", e.at(e.To), " while ", free, " and no fault stood in the way, where ", allowed(a))
		e.say(e.callEnd(op))
	}
}
