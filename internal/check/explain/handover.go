package explain

import (
	"time"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/check/decide"
	"github.com/locksim/locksim/internal/holds"
)

// Handover tells of a call that a free lock refused, or kept waiting.
func Handover(l *holds.Lock, a decide.Answer) Story {
	return explain(l, func(e *explainer) {
		op := e.cite(a.Op)
		e.From, e.To = a.Wait.From, a.Wait.To
		if op.Kind == history.Release {
			e.hungRelease(a)
			return
		}
		release := e.lastHolder(a.Wait.From)
		asked := who(op) + " asked for " + e.theLock() + " at " + e.at(op.Call)
		e.faults(op.Call, a.Wait.From, op)
		if a.Allowed == 0 {
			e.say(asked, ", when nobody held it or was asking for it, and was refused")
		} else {
			e.say(asked, ", and waited from ", e.at(e.From), " to ", e.at(e.To),
				" while nobody held it and no fault was in force, where ", length(a.Allowed), " is allowed")
			e.say(e.callEnd(op))
		}
		e.whyNotTaken(a, release)
	})
}

// callEnd is a sentence on how a call ended.
func (e *explainer) callEnd(op *history.Op) string {
	switch {
	case op.Return == history.Never:
		return "That call never returned"
	case op.Kind == history.Acquire && op.Outcome == history.OK:
		return "It was granted the lock at " + e.at(op.Return)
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
	e.say("No fault was in force from ", e.at(e.From), " on, and ", length(a.Allowed), " is allowed")
	e.say(e.callEnd(op))
}

// lastHolder tells of the last hold that was granted by a given time, and returns
// its first release, or holds.None.
func (e *explainer) lastHolder(by time.Duration) int {
	var last *holds.Hold
	for n := range e.Holds {
		h := &e.Holds[n]
		if !e.Granted(h) || e.HeldBy(h) > by {
			continue
		}
		if last == nil || e.HeldBy(h) > e.HeldBy(last) {
			last = h
		}
	}
	if last == nil {
		return holds.None
	}
	holder, end := e.acquire(last), e.LetGo(last)
	e.say(e.granted(last))
	e.faults(holder.Call, by, holder)
	if end == holds.None || e.Ops[end].Kind != history.Release {
		return holds.None
	}
	release := e.cite(end)
	if release.Error != "" {
		e.say(who(holder), " called release at ", e.at(release.Call), ", which failed", because(release))
	} else {
		e.say(who(holder), " released it at ", e.at(release.Call))
	}
	return end
}

// whyNotTaken offers the likeliest reasons, since the history does not show the server's state.
func (e *explainer) whyNotTaken(a decide.Answer, release int) {
	op := &e.Ops[a.Op]
	other, hold := e.heldElsewhere(a.Wait)
	failed := release != holds.None && e.Ops[release].Error != ""
	abandoned := a.Other != holds.None && e.Ops[a.Other].Kind == history.Acquire
	mayHaveSlept := release != holds.None && op.Call < e.Ops[release].Return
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
	case hold != nil:
		e.blame(hold.Acquire)
		e.say("Meanwhile ", who(e.acquire(hold)), " held the lock ", quote(other.Name), ", and a hold on one name must not block another")
		if release != holds.None {
			e.say("Or else ", whose(&e.Ops[release]), " release did not free the lock")
		}
	case release == holds.None:
		e.blame(a.Op)
	case mayHaveSlept:
		e.blame(a.Op)
		e.say("Either ", who(op), " slept through ", whose(&e.Ops[release]), " release, or that release did not free the lock")
	default:
		e.blame(release)
		e.say("Most likely ", whose(&e.Ops[release]), " release did not free the lock")
	}
}

// heldElsewhere returns a hold on another name that was believed in for the first half of a wait, or nil.
func (e *explainer) heldElsewhere(wait holds.Span) (*holds.Lock, *holds.Hold) {
	for _, other := range e.Locks {
		for n := range other.Holds {
			b, believed := other.Belief(&other.Holds[n])
			if other != e.Lock && believed && b.From <= wait.From && b.To >= wait.From+(wait.To-wait.From)/2 {
				return other, b.Hold
			}
		}
	}
	return nil, nil
}
