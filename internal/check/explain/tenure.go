package explain

import (
	"time"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/check/decide"
	"github.com/locksim/locksim/internal/holds"
)

// Notice tells of a holder that was told it held the lock after another had been granted it.
func (t Teller) Notice(l *holds.Lock, a decide.Answer) Story {
	if l.IsSemaphore() {
		return t.explain(l, func(e *explainer) { e.untoldHolder(a) })
	}
	return t.explain(l, func(e *explainer) {
		holder, rival, told := e.acquire(a.First), e.acquire(a.Second), e.cite(a.Other)
		e.From, e.To = rival.Return, holds.AssuredAt(told)
		if holder.Return > rival.Return {
			e.cite(a.First.Acquire)
			e.say(who(holder), " asked for ", e.theLock(), " at ", e.at(holder.Call), ", and heard of its grant only at ", e.at(holder.Return))
		} else {
			e.say(e.granted(a.First))
		}
		e.faults(holder.Call, e.From, holder)
		e.sessionEnd(a.First, e.From)
		e.putOut(a.First, rival)
		e.blame(a.Other)
		e.say(e.granted(a.Second))
		e.faults(e.From, e.To, holder)
		assurance := "the lock still told " + who(holder) + " that it was the holder" + aside(told)
		if told.Kind != history.Check {
			assurance = whose(holder) + " " + noun(told) + " succeeded all the same"
		}
		if a.Other == a.First.Acquire {
			assurance = "the lock told " + who(holder) + " that it was the holder, with no word that the lease was over"
		}
		node := holds.Node(holder)
		ran := e.Clock(node, e.To) - e.Clock(node, e.From)
		e.say("At ", e.at(e.To), ", when ", who(holder), " had run for ", length(ran), " since then, ", assurance)
		e.toldAtLast(a.First)
		rule := "A lock has " + length(holds.NoticeGrace(holder)) + " in which to tell a running holder that it has lost the lock"
		if e.MayLoseUnseen(holder, e.From) && holds.TTL(holder) != 0 {
			rule += ", and a TTL (" + length(holds.TTL(holder)) + ") to find out what a fault has done"
		}
		e.say(rule)
	})
}

// putOut tells of an earlier holder's release that was called during victim's hold, and
// before proof showed that to be over. A victim that a fault held up needs no such cause.
func (e *explainer) putOut(victim *holds.Hold, proof *history.Op) {
	stale, _ := e.findStaleRelease(victim, proof)
	if !e.factsOnly && stale != holds.None && e.Ops[stale].Call >= e.HeldBy(victim) && !e.HeldUp(e.acquire(victim), proof.Return) {
		release := e.cite(stale)
		e.alreadyOver(e.HoldOf(stale), release, e.HeldBy(victim))
		e.say(who(release), " released the lock at ", e.at(release.Call), " all the same, which may have freed ", whose(e.acquire(victim)), " hold")
	}
}

// sessionEnd tells of the end of h's session, if that came by a given time.
func (e *explainer) sessionEnd(h *holds.Hold, by time.Duration) {
	end := e.LapseBy(h, by)
	if end.Cause == holds.Expired {
		e.say(whose(e.acquire(h)), " session ended ", e.during(e.cite(end.Op)))
	}
}

// aside gives a check's text, in brackets.
func aside(check *history.Op) string {
	if check.Text == "" {
		return ""
	}
	return " (" + plain(check.Text) + ")"
}

// toldAtLast tells of the first check of h that failed.
func (e *explainer) toldAtLast(h *holds.Hold) {
	for _, i := range e.Checks(h) {
		if e.Ops[i].Outcome != history.No {
			continue
		}
		check := e.cite(i)
		if check.Return < e.To {
			e.say("It had been told of the loss at ", e.at(check.Return), aside(check), ", which a holder that looks only later would miss")
		} else {
			e.say("It was told of the loss at ", e.at(check.Return), aside(check))
		}
		return
	}
}

// Retention tells of a healthy holder that lost a lock which renews itself.
func (t Teller) Retention(l *holds.Lock, a decide.Answer) Story {
	if l.IsSemaphore() && a.Second != nil {
		return t.explain(l, func(e *explainer) { e.unkeptHolder(a) })
	}
	return t.explain(l, func(e *explainer) {
		holder := e.acquire(a.First)
		e.From, e.To = a.At, e.End
		if a.Other != holds.None {
			e.To = max(e.cite(a.Other).Call, e.From)
		}
		e.say(e.granted(a.First), ", a hold that the lock renews by itself")
		e.faults(holder.Call, a.At, holder)
		healthy := "Nothing had happened to " + who(holder) + " that could stop a renewal"
		shownByRelease := a.Second == nil && a.Op == a.Other
		if !shownByRelease {
			healthy += ", and it had not given the lock up"
		}
		e.say(healthy)
		held := ", " + length(max(a.At-holder.Return, 0)) + " into the hold"
		if holds.TTL(holder) != 0 {
			held += ", whose TTL is " + length(holds.TTL(holder))
		}
		if a.Second != nil {
			e.sessionEnd(a.First, a.At)
			e.putOut(a.First, e.acquire(a.Second))
			e.say("Yet ", e.granted(a.Second), held)
			e.blame(a.Second.Acquire)
		} else {
			e.putOut(a.First, &e.Ops[a.Op])
			e.say("Yet ", e.loss(a.Op), held)
			e.blame(a.Op)
		}
		e.say("A lock that renews itself must keep a healthy holder's hold alive, however long the work takes")
	})
}

// loss is a clause for an operation that shows a hold to have ended.
func (e *explainer) loss(i int) string {
	op := e.cite(i)
	switch op.Kind {
	case history.Expire:
		return "its session ended " + e.during(op)
	case history.Check:
		return "it was told at " + e.at(op.Return) + " that the lock was lost" + aside(op)
	}
	return "its " + noun(op) + " at " + e.at(op.Return) + " found the lock gone"
}
