package explain

import (
	"time"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/check/decide"
	"github.com/locksim/locksim/internal/holds"
)

// Progress tells what left the lock stuck. The history does not show the
// server's state, so it names the likeliest call, and says that it is no more.
func Progress(l *holds.Lock, a decide.Answer) Story {
	return tell(l, func(t *teller) {
		probe := t.cite(a.Op)
		t.From, t.To = probe.Call, probe.Return
		t.stuck(probe)
		waited := "With every fault over, a new client asked for " + t.theLock() + " at " + t.at(probe.Call)
		switch {
		case probe.Outcome == history.OK && probe.Return != history.Never:
			t.say(waited, ", and got it only at ", t.at(probe.Return), ", when it was due by ", t.at(probe.Until))
		default:
			t.say(waited, ", and still did not have it at ", t.at(min(probe.Return, t.End)))
		}
	})
}

// stuck tells of the last grant before probe, and of what blocked the next.
func (t *teller) stuck(probe *history.Op) {
	last := t.lastGrant(probe)
	asked, granted, kept := -history.Never, -history.Never, false
	if last != nil {
		asked, granted = t.acquire(last).Call, t.acquire(last).Return
		kept = t.keeps(last)
	}
	failed := t.failedAcquire(probe, granted)
	if failed == holds.None {
		failed = t.failedAcquire(probe, asked)
	}
	// A timed lease frees the lock by itself, so a crash in mid-call is likelier.
	if kept && (failed == holds.None || t.crash(&t.Ops[failed]) == holds.None || !t.over(last, probe.Return)) {
		t.neverFreed(last, probe)
		return
	}
	if last != nil {
		t.say(t.granted(last), ", the last grant before the lock stuck")
	}
	switch lost := t.lostRelease(last); {
	case lost != holds.None && (failed == holds.None || t.onlyWaited(&t.Ops[failed], probe)):
		t.blame(lost)
		op := &t.Ops[lost]
		t.faults(op.Call, min(op.Return, t.End), op)
		t.say(whose(op), " release at ", t.at(op.Call), " failed", because(op))
		t.say("Its last, at ", t.at(t.cite(t.lastRelease(last)).Call), ", returned, but seems not to have freed the lock")
	case failed != holds.None:
		t.leftBehind(failed)
		t.unconfirmed(last, failed, probe)
	case last != nil && t.lastRelease(last) != holds.None:
		release := t.lastRelease(last)
		t.say("Its release at ", t.at(t.cite(release).Call), " returned, but seems not to have freed the lock")
		t.faults(asked, probe.Call, t.acquire(last))
		t.blame(release)
	default:
		t.blame(t.faults(asked, probe.Call))
	}
}

// lastGrant returns the last hold granted to anybody but the prober while it waited or before.
func (t *teller) lastGrant(probe *history.Op) *holds.Hold {
	var last *holds.Hold
	for n := range t.Holds {
		h := &t.Holds[n]
		if !t.Granted(h) || t.acquire(h).Call >= probe.Call || t.heldBy(h) > probe.Return {
			continue
		}
		if last == nil || t.heldBy(h) > t.heldBy(last) {
			last = h
		}
	}
	return last
}

func (t *teller) lastRelease(h *holds.Hold) int {
	last := holds.None
	for _, i := range h.Later {
		if t.Ops[i].Kind == history.Release {
			last = i
		}
	}
	return last
}

// lostRelease returns a release of h that got no answer, unless a later one was confirmed.
func (t *teller) lostRelease(h *holds.Hold) int {
	if h == nil {
		return holds.None
	}
	if last := t.lastRelease(h); last == holds.None || t.Ops[last].Outcome != history.Done {
		return holds.None
	}
	for _, i := range h.Later {
		if t.Ops[i].Kind == history.Release && t.Ops[i].Outcome == history.Unknown {
			return i
		}
	}
	return holds.None
}

// onlyWaited reports whether an acquire met no fault and was still out when the
// probe was due. That is what a stuck lock does to a call, and so is no sign of a cause.
func (t *teller) onlyWaited(op, probe *history.Op) bool {
	return op.Outcome == history.Unknown && op.Return >= probe.Call-time.Second && t.crash(op) == holds.None && !t.struck(op)
}

func (t *teller) struck(op *history.Op) bool {
	return t.findFault([]string{history.FaultCancel, history.FaultReset, history.FaultDelay, history.FaultPartition}, op.Call, op.Return, op) != holds.None
}

// keeps reports whether h lacks a clean release for each of its entries.
func (t *teller) keeps(h *holds.Hold) bool {
	depth := 1
	for _, i := range h.Later {
		switch op := &t.Ops[i]; {
		case op.Kind == history.Acquire && op.Outcome != history.No:
			depth++
		case op.Kind == history.Release && (op.Outcome == history.OK || op.Outcome == history.Done && op.Error == ""):
			depth--
		}
	}
	return depth > 0
}

// crash returns the crash that cut op short.
func (t *teller) crash(op *history.Op) int {
	return t.findFault([]string{history.FaultCrash}, op.Call, op.Return, op)
}

// failedAcquire returns the likeliest of the acquires that failed, or were still
// out, at since or later: one that a crash cut short, else one that met a fault
// and got no answer, else the first.
func (t *teller) failedAcquire(probe *history.Op, since time.Duration) int {
	found, best := holds.None, -1
	for i := range t.Ops {
		op := &t.Ops[i]
		if op.Kind != history.Acquire || op.Lock != t.Name || op.Outcome == history.OK || op.Return < since || op.Call >= probe.Call {
			continue
		}
		rank := 0
		switch {
		case op.Outcome == history.No:
		case t.crash(op) != holds.None:
			rank = 2
		case t.struck(op):
			rank = 1
		}
		if rank > best || rank == best && t.Compare(i, found) < 0 {
			found, best = i, rank
		}
	}
	return found
}

func (t *teller) neverFreed(h *holds.Hold, probe *history.Op) {
	op, release := t.acquire(h), t.lastRelease(h)
	t.From = op.Return
	t.holding(h, nil, probe.Call)
	crash := t.findFault([]string{history.FaultCrash}, op.Call, probe.Return, op)
	t.faults(op.Call, probe.Call, op)
	switch {
	case crash != holds.None:
		t.fault(crash)
		t.blame(crash)
		t.say("The crash left ", whose(op), " hold in place, and nothing ended it in time")
	case release == holds.None:
		t.blame(h.Acquire)
		t.say(who(op), " never released the lock, and nothing ended its hold in time")
	case t.Ops[release].Outcome == history.OK:
		t.blame(release)
		t.say(who(op), " entered the lock more often than it released it, and nothing ended its hold in time")
	default:
		t.blame(release)
		t.say(whose(op), " release at ", t.at(t.Ops[release].Call), " failed", because(&t.Ops[release]), ", and nothing ended its hold in time")
	}
}

// unconfirmed offers the other explanation for a call that waited to the end: that
// the last holder's release, whose answer proves nothing, left the lock held.
func (t *teller) unconfirmed(last *holds.Hold, failed int, probe *history.Op) {
	if op := &t.Ops[failed]; last == nil || op.Return < probe.Call-time.Second || t.crash(op) != holds.None {
		return
	}
	if i := t.lastRelease(last); i != holds.None && t.Ops[i].Outcome == history.Done {
		t.say("Or else ", whose(t.cite(i)), " release at ", t.at(t.Ops[i].Call), " did not free the lock: its answer does not say")
	}
}

func (t *teller) leftBehind(i int) {
	t.blame(i)
	op := t.cite(i)
	t.From = op.Call
	asked := who(op) + " asked for " + t.theLock() + " at " + t.at(op.Call)
	switch crash := t.crash(op); {
	case crash != holds.None:
		t.say(asked, " and crashed at ", t.at(t.cite(crash).Call), ", in the middle of that call")
	case op.Return == history.Never:
		t.say(asked, ", and that call never returned")
	case op.Outcome == history.No:
		t.say(asked, " and went away without it at ", t.at(op.Return))
	default:
		t.say(asked, ", and that call failed at ", t.at(op.Return), because(op))
	}
	t.faults(op.Call, min(op.Return, t.End), op)
	t.say("Most likely that call left something on the server, such as a key or a place in the queue, which nothing removed")
}
