package explain

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/check/decide"
	"github.com/locksim/locksim/internal/holds"
)

// maxHolders is the most holders of a semaphore that a story tells of one by one.
const maxHolders = 4

// sayPermits begins a story of a semaphore.
func (e *explainer) sayPermits() { e.say(fmt.Sprintf("The semaphore has %d permits", e.Permits)) }

// holders tells, in the order of their grants, of the holds that had the permits in a break, and returns them.
func (e *explainer) holders(a decide.Answer, tell func(*holds.Hold)) []*holds.Hold {
	all := append([]*holds.Hold{a.First}, a.Others...)
	told := min(len(all), maxHolders)
	slices.SortStableFunc(all[:told], func(x, y *holds.Hold) int { return cmp.Compare(e.HeldBy(x), e.HeldBy(y)) })
	e.sayPermits()
	for _, h := range all[:told] {
		tell(h)
	}
	for _, h := range all[told:] {
		e.cite(h.Acquire)
	}
	if len(all) > told {
		e.say(fmt.Sprintf("Others had %d more", len(all)-told))
	}
	return all
}

// clients names the clients of some holds.
func (e *explainer) clients(all []*holds.Hold) string {
	var names clauses
	for _, h := range all[:min(len(all), maxHolders)] {
		names = append(names, who(e.acquire(h)))
	}
	if len(all) > maxHolders {
		names = append(names, fmt.Sprint(len(all)-maxHolders, " more"))
	}
	return list("", names)
}

// extraBelief tells how more clients came to believe that they held a permit than there are permits.
func (e *explainer) extraBelief(a decide.Answer) {
	loser, _ := e.LikeliestLoser([]*holds.Hold{a.First, a.Second}, a.At)
	tell := func(h *holds.Hold) {
		if h == loser && e.lapsed(h, a.At) {
			e.blame(e.lapse(h, nil, a.At))
			return
		}
		e.say(e.granted(h))
		e.faults(e.acquire(h).Call, a.At, e.acquire(h))
	}
	all := append(e.holders(a, tell), a.Second)
	tell(a.Second)
	e.blame(a.Second.Acquire)
	e.From, e.To = a.At, history.Never
	for _, h := range all {
		b, _ := e.Belief(h)
		e.To = min(e.To, b.To)
		if b.End != holds.None {
			e.cite(b.End)
		}
	}
	until := " on"
	if e.To != history.Never {
		until = " to " + e.at(e.To)
	}
	e.say(fmt.Sprintf("So %d clients believed that they held a permit from ", len(all)), e.at(e.From), until)
}

// extraHolder tells of a grant for which the leases leave no permit.
func (e *explainer) extraHolder(a decide.Answer) {
	e.From, e.To = a.At, e.promisedUntil(a.Second, a.At)
	all := e.holders(a, func(h *holds.Hold) {
		e.holding(h, nil, a.At)
		e.To = min(e.To, e.promisedUntil(h, a.At))
	})
	e.faults(e.acquire(a.First).Call, a.At, e.acquire(a.First), e.acquire(a.Second))
	e.say(e.granted(a.Second))
	allInPlace := len(all) == e.Permits
	for _, h := range all {
		late := e.SuccessAfter(h, a.At)
		switch {
		case !e.lapsed(h, a.At):
		case late == holds.None:
			allInPlace = false
		default:
			op := e.cite(late)
			e.blame(late)
			e.To = max(e.To, op.Return)
			e.say(whose(op), " ", noun(op), " was accepted at ", e.at(op.Return), ", so it cannot have lost its permit before then")
		}
	}
	e.blame(a.Second.Acquire)
	if !allInPlace {
		e.say("With the grants around them, there is no order in which each holder keeps a permit for as long as it was promised")
		return
	}
	e.say(fmt.Sprintf("That makes %d holders at once", e.Permits+1))
	e.say("A semaphore must let nobody in until a holder has released its permit, or that holder's lease or session has ended")
}

// crowdedOut tells of the holders in a break of their tenures, and of the grant that came on top of theirs. It returns their names.
func (e *explainer) crowdedOut(a decide.Answer) string {
	all := e.holders(a, func(h *holds.Hold) { e.say(e.granted(h)) })
	e.faults(e.acquire(a.First).Call, a.At, e.acquire(a.First), e.acquire(a.Second))
	e.sessionEnd(a.First, a.At)
	e.say(e.granted(a.Second))
	e.From, e.To = a.At, e.End
	return e.clients(all)
}

// untoldHolder tells of holders that were all assured of their permits after another had been granted one.
func (e *explainer) untoldHolder(a decide.Answer) {
	names := e.crowdedOut(a)
	told := e.cite(a.Other)
	e.blame(a.Other)
	e.To = holds.AssuredAt(told)
	e.say("The lock went on telling ", names, " that they were holders, and told ", who(told), " so as late as ", e.at(e.To), aside(told))
	e.say("One of them had lost its permit, and a lock has ", length(holds.NoticeGrace(e.acquire(a.First))), " in which to tell a running holder that")
}

// unkeptHolder tells of healthy holders, one of which must have lost its permit to another.
func (e *explainer) unkeptHolder(a decide.Answer) {
	names := e.crowdedOut(a)
	e.blame(a.Second.Acquire)
	if a.Other != holds.None {
		e.To = max(e.cite(a.Other).Call, e.From)
	}
	e.say("Yet ", names, " had given nothing up, and nothing had happened to them that could stop a renewal")
	e.say("A semaphore that renews itself must keep each healthy holder's permit alive, and let nobody in beside them, however long the work takes")
}

// freePermit tells of an acquire that a semaphore refused, or kept waiting, while it had a permit free.
func (e *explainer) freePermit(a decide.Answer) {
	op := &e.Ops[a.Op]
	e.sayPermits()
	release := e.lastHolder(e.lastToLetGoBy(a.Wait.From), a.Wait.From)
	e.faults(op.Call, a.Wait.From, op)
	e.keptOut(a, "one was free and nobody else was asking", "one was free")
	if !e.factsOnly {
		e.blame(firstOf(e.unreturned(a.Wait.From), release, a.Op))
		e.say("Either the semaphore still counted a permit that nobody was using, or ", who(op), " did not ask again when one came free")
	}
}

// lastToLetGoBy returns the hold whose client was the last to let go of it, or to crash, by a given time. It may be nil.
func (e *explainer) lastToLetGoBy(by time.Duration) (last *holds.Hold) {
	latest := -history.Never
	for n := range e.Holds {
		h := &e.Holds[n]
		if !e.Granted(h) {
			continue
		}
		end := e.usedUntil(h)
		if latest <= end && end <= by {
			last, latest = h, end
		}
	}
	return last
}

// unreturned tells of the first acquire, called by a given time, that met a fault and may have kept a permit
// that was never given back. It returns that acquire, or holds.None.
func (e *explainer) unreturned(by time.Duration) int {
	for n := range e.Holds {
		h := &e.Holds[n]
		if h.Acquire == holds.None || e.acquire(h).Call > by {
			continue
		}
		op := e.acquire(h)
		belief, _ := e.Belief(h)
		kept := e.Granted(h) && belief.To <= by && e.unreleased(h)
		inDoubt := !e.Granted(h) && (e.crash(op) != holds.None || e.disturbed(op))
		switch {
		case !kept && !inDoubt:
			continue
		case e.cited(h.Acquire):
		case kept:
			e.lastHolder(h, by)
		default:
			e.say(e.granted(h))
			e.faults(op.Call, min(op.Return, e.End), op)
		}
		return h.Acquire
	}
	return holds.None
}

// leakedPermit tells of probes that could not take every permit.
func (e *explainer) leakedPermit(probe *history.Op) {
	e.sayPermits()
	suspect := e.unreturned(probe.Call)
	e.blame(suspect)
	asked := fmt.Sprintf("With every fault over, %d new clients asked for ", e.Permits) + e.theLock() + " each at " + e.at(probe.Call)
	if probe.Outcome == history.OK && probe.Return != history.Never {
		e.say(asked, ", and all had one only at ", e.at(probe.Return), ", when that was due by ", e.at(probe.Until))
	} else {
		e.say(asked, ", and by ", e.at(min(probe.Return, e.End)), " they had never all had one at once")
	}
	if suspect != holds.None && !e.factsOnly {
		e.say("Most likely ", whose(&e.Ops[suspect]), " permit was never given back")
	}
}
