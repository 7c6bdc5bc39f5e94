package explain

import (
	"time"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/check/decide"
	"github.com/locksim/locksim/internal/holds"
)

// Progress tells what left the lock stuck. The history does not show the
// server's state, so it names the likeliest call, and says that it is no more.
func (t Teller) Progress(l *holds.Lock, a decide.Answer) Story {
	return t.explain(l, func(e *explainer) {
		probe := e.cite(a.Op)
		e.From, e.To = probe.Call, probe.Return
		if e.IsSemaphore() {
			e.leakedPermit(probe)
			return
		}
		if e.factsOnly {
			e.lastUse(probe)
		} else {
			e.stuck(probe)
		}
		waited := "With every fault over, a new client asked for " + e.theLock() + " at " + e.at(probe.Call)
		if probe.Outcome == history.OK && probe.Return != history.Never {
			e.say(waited, ", and got it only at ", e.at(probe.Return), ", when it was due by ", e.at(probe.Until))
		} else {
			e.say(waited, ", and still did not have it at ", e.at(min(probe.Return, e.End)))
		}
	})
}

// lastUse tells of the last grant before probe. The lock was stuck from the end of that hold.
func (e *explainer) lastUse(probe *history.Op) {
	last := e.lastGrant(probe)
	if last != nil {
		e.From = e.HeldBy(last)
		release := e.lastHolder(last, probe.Call)
		if release != holds.None {
			e.From = e.Ops[release].Call
		}
		e.say("Nobody was granted it after that")
	}
	for _, i := range e.Faults[max(len(e.Faults)-maxFaults, 0):] {
		e.fault(i)
	}
}

// stuck tells of the last grant before probe, and of what blocked the next.
func (e *explainer) stuck(probe *history.Op) {
	last := e.lastGrant(probe)
	asked, granted, kept := -history.Never, -history.Never, false
	if last != nil {
		asked, granted = e.acquire(last).Call, e.acquire(last).Return
		kept = e.unreleased(last)
	}
	failed := e.failedAcquire(probe, granted)
	if failed == holds.None {
		failed = e.failedAcquire(probe, asked)
	}
	// A timed lease frees the lock by itself, so a crash in mid-call is then likelier.
	crashedInCall := failed != holds.None && e.crash(&e.Ops[failed]) != holds.None
	crashIsLikelier := kept && crashedInCall && e.lapsed(last, probe.Return)
	if kept && !crashIsLikelier {
		e.neverFreed(last, probe)
		return
	}
	if last != nil {
		e.say(e.granted(last), ", the last grant before the lock stuck")
	}
	lost := e.lostRelease(last)
	noAcquireToBlame := failed == holds.None || e.merelyBlocked(&e.Ops[failed], probe)
	switch {
	case lost != holds.None && noAcquireToBlame:
		e.blame(lost)
		op := &e.Ops[lost]
		e.faults(op.Call, min(op.Return, e.End), op)
		e.say(whose(op), " release at ", e.at(op.Call), " failed", because(op))
		e.say("Its last, at ", e.at(e.cite(e.lastRelease(last)).Call), ", returned, but seems not to have freed the lock")
	case failed != holds.None:
		e.leftBehind(failed)
		e.unconfirmed(last, failed, probe)
	case last != nil && e.lastRelease(last) != holds.None:
		release := e.lastRelease(last)
		e.say("Its release at ", e.at(e.cite(release).Call), " returned, but seems not to have freed the lock")
		e.faults(asked, probe.Call, e.acquire(last))
		e.blame(release)
	default:
		e.blame(e.faults(asked, probe.Call))
	}
}

// lastGrant returns the last hold granted to anybody but the prober while it waited or before.
func (e *explainer) lastGrant(probe *history.Op) *holds.Hold {
	var last *holds.Hold
	for n := range e.Holds {
		h := &e.Holds[n]
		if !e.Granted(h) || e.acquire(h).Call >= probe.Call || e.HeldBy(h) > probe.Return {
			continue
		}
		if last == nil || e.HeldBy(h) > e.HeldBy(last) {
			last = h
		}
	}
	return last
}

func (e *explainer) lastRelease(h *holds.Hold) int {
	last := holds.None
	for _, i := range h.Later {
		if e.Ops[i].Kind == history.Release {
			last = i
		}
	}
	return last
}

// lostRelease returns a release of h that got no answer, unless a later one was confirmed.
func (e *explainer) lostRelease(h *holds.Hold) int {
	if h == nil {
		return holds.None
	}
	last := e.lastRelease(h)
	if last == holds.None || e.Ops[last].Outcome != history.Done {
		return holds.None
	}
	for _, i := range h.Later {
		if e.Ops[i].Kind == history.Release && e.Ops[i].Outcome == history.Unknown {
			return i
		}
	}
	return holds.None
}

// merelyBlocked reports whether an acquire met no fault and was still out when the
// probe was due. That is what a stuck lock does to a call, and so is no sign of a cause.
func (e *explainer) merelyBlocked(op, probe *history.Op) bool {
	return op.Outcome == history.Unknown && op.Return >= probe.Call-time.Second && e.crash(op) == holds.None && !e.disturbed(op)
}

// disturbed reports whether op met a fault that can leave a call with no answer.
func (e *explainer) disturbed(op *history.Op) bool {
	return e.findFault(disturbsCall, op.Call, op.Return, op) != holds.None
}

// unreleased reports whether h may have had an entry that got no clean release.
func (e *explainer) unreleased(h *holds.Hold) bool {
	return e.FinalDepth(h, func(op *history.Op) bool {
		if op.Kind == history.Acquire {
			return op.Outcome != history.No
		}
		doneCleanly := op.Outcome == history.Done && op.Error == ""
		return op.Outcome == history.OK || doneCleanly
	}) > 0
}

// crash returns the crash that cut op short.
func (e *explainer) crash(op *history.Op) int {
	return e.findFault(stopsNode, op.Call, op.Return, op)
}

// failedAcquire returns the likeliest of the acquires that failed, or were still
// out, at since or later: one that a crash cut short, else one that met a fault
// and got no answer, else the first.
func (e *explainer) failedAcquire(probe *history.Op, since time.Duration) int {
	found, best := holds.None, -1
	for i := range e.Ops {
		op := &e.Ops[i]
		if op.Kind != history.Acquire || op.Lock != e.Name || op.Outcome == history.OK || op.Return < since || op.Call >= probe.Call {
			continue
		}
		rank := 0
		switch {
		case op.Outcome == history.No:
		case e.crash(op) != holds.None:
			rank = 2
		case e.disturbed(op):
			rank = 1
		}
		earlierOfEquals := rank == best && e.Compare(i, found) < 0
		if rank > best || earlierOfEquals {
			found, best = i, rank
		}
	}
	return found
}

// neverFreed tells of a hold that was still in place when probe asked.
func (e *explainer) neverFreed(h *holds.Hold, probe *history.Op) {
	op, release := e.acquire(h), e.lastRelease(h)
	e.From = op.Return
	e.holding(h, nil, probe.Call)
	crash := e.findFault(stopsNode, op.Call, probe.Return, op)
	e.faults(op.Call, probe.Call, op)
	switch {
	case crash != holds.None:
		e.fault(crash)
		e.blame(crash)
		e.say("The crash left ", whose(op), " hold in place, and nothing ended it in time")
	case release == holds.None:
		e.blame(h.Acquire)
		e.say(who(op), " never released the lock, and nothing ended its hold in time")
	case e.Ops[release].Outcome == history.OK:
		e.blame(release)
		e.say(who(op), " entered the lock more often than it released it, and nothing ended its hold in time")
	default:
		e.blame(release)
		e.say(whose(op), " release at ", e.at(e.Ops[release].Call), " failed", because(&e.Ops[release]),
			", and nothing ended its hold in time")
	}
}

// unconfirmed offers the other explanation for a call that waited to the end: that
// the last holder's release, whose answer proves nothing, left the lock held.
func (e *explainer) unconfirmed(last *holds.Hold, failed int, probe *history.Op) {
	op := &e.Ops[failed]
	if last == nil || op.Return < probe.Call-time.Second || e.crash(op) != holds.None {
		return
	}
	i := e.lastRelease(last)
	if i != holds.None && e.Ops[i].Outcome == history.Done {
		e.say("Or else ", whose(e.cite(i)), " release at ", e.at(e.Ops[i].Call), " did not free the lock: its answer does not say")
	}
}

// leftBehind blames acquire i, which failed, for something that it left on the server.
func (e *explainer) leftBehind(i int) {
	e.blame(i)
	op := e.cite(i)
	e.From = op.Call
	asked := who(op) + " asked for " + e.theLock() + " at " + e.at(op.Call)
	crash := e.crash(op)
	switch {
	case crash != holds.None:
		e.say(asked, " and crashed at ", e.at(e.cite(crash).Call), ", in the middle of that call")
	case op.Return == history.Never:
		e.say(asked, ", and that call never returned")
	case op.Outcome == history.No:
		e.say(asked, " and went away without it at ", e.at(op.Return))
	default:
		e.say(asked, ", and that call failed at ", e.at(op.Return), because(op))
	}
	e.faults(op.Call, min(op.Return, e.End), op)
	e.say("Most likely that call left something on the server, such as a key or a place in the queue, which nothing removed")
}
