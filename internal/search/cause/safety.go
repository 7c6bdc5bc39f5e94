package cause

import (
	"fmt"
	"slices"
	"time"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/holds"
	"github.com/locksim/locksim/internal/trace"
)

// safety explains how the lock failed some holds: one was put out, or let in beside another. It asks
// first whether a request did wrong, then whether the lock said more than the server had done, and only
// then whether time or a fault ended a hold. Each later answer would also fit where an earlier one does.
func (a *analysis) safety(involved []*holds.Hold) *diagnosis {
	if len(involved) == 0 {
		return nil
	}
	d := firstDiagnosis(a.splitBrain(involved), a.lockFault(involved))
	if d != nil {
		return d
	}
	lost := a.firstLoss(involved)
	// The lease's model allows for a hold that runs out, so that alone cannot break it.
	allowed := lost != nil && lost.how == ranOut && a.finding.Property == checker.Lease
	if lost != nil && !allowed {
		return a.loss(lost)
	}
	switch {
	case lost != nil:
	case a.IsSemaphore():
		d = a.extraPermit(involved)
	case len(involved) == 2:
		d = a.bothLetIn(involved[0], involved[1])
	}
	if d != nil {
		return d
	}
	// The servers were in order at the time of the break, so it was a later answer that made it one.
	for _, h := range involved {
		for _, i := range h.Later {
			a.horizon = max(a.horizon, min(a.Ops[i].Return, a.End))
		}
	}
	return firstDiagnosis(a.lockFault(involved), a.wrongAnswer(involved))
}

// lockFault returns what the lock itself did wrong to some holds, if it did.
func (a *analysis) lockFault(involved []*holds.Hold) *diagnosis {
	wrong := a.firstWrong(involved)
	if wrong != nil {
		return a.wrongChange(wrong)
	}
	for _, h := range involved {
		d := a.falseClaim(h)
		if d != nil {
			return d
		}
	}
	return nil
}

// firstWrong returns the first wrong end of a hold that is one of those involved, or that one of those brought about.
func (a *analysis) firstWrong(involved []*holds.Hold) (first *fate) {
	for n := range a.Holds {
		h := &a.Holds[n]
		isInvolved := slices.Contains(involved, h)
		if !a.Granted(h) && !isInvolved {
			continue
		}
		for _, f := range a.fates(h) {
			if !f.isWrong() || f.at > a.horizon {
				continue
			}
			// A stale holder's change to its successor's entry can make its own call succeed.
			request := a.author(f.end)
			byOne := slices.ContainsFunc(involved, func(other *holds.Hold) bool {
				return a.isUnder(request, other) && request.Call != trace.Acquire && a.finding.Property != checker.Exclusion
			})
			earlier := first == nil || f.at < first.at
			linked := byOne || isInvolved
			if earlier && linked {
				first = f
			}
		}
	}
	return first
}

// firstLoss returns the earliest end of an involved hold that came before the break. Of a hold's
// marks on several servers, it takes one whose place another of the holds then had.
func (a *analysis) firstLoss(involved []*holds.Hold) (first *fate) {
	for _, h := range involved {
		fates := slices.DeleteFunc(a.fates(h), func(f *fate) bool {
			afterRelease := f.at > a.ReleasedAt(h) && !a.deniesRelease(h)
			return f.at > a.horizon || afterRelease
		})
		if len(fates) == 0 {
			continue
		}
		f := fates[max(0, slices.IndexFunc(fates, func(f *fate) bool { return a.takenBy(f, involved) }))]
		if first == nil || f.at < first.at {
			first = f
		}
	}
	return first
}

// deniesRelease reports whether the break is in the answer to h's release.
func (a *analysis) deniesRelease(h *holds.Hold) bool {
	op := a.finding.Op
	return op != none && a.Ops[op].Kind == history.Release && a.HoldOf(op) == h
}

// takenBy reports whether another of some holds had the place that f left.
func (a *analysis) takenBy(f *fate, involved []*holds.Hold) bool {
	return slices.ContainsFunc(involved, func(other *holds.Hold) bool {
		return other != f.hold && a.successor(f, other) != nil
	})
}

// successor returns the change by which h took the place that f left, or nil.
func (a *analysis) successor(f *fate, h *holds.Hold) *trace.Change {
	for _, m := range a.marks(h) {
		if m.change().Lane == f.end.Lane && m.change().At >= f.at {
			return m.change()
		}
	}
	return nil
}

// wrongChange tells of a request that ended a hold which was not its own to end.
func (a *analysis) wrongChange(f *fate) *diagnosis {
	i, victim := f.end.By, a.acquire(f.hold)
	request, e := a.message(i), f.mark.entry()
	mechanism := map[ending]Mechanism{deleted: WrongDelete, replaced: Takeover, renewedAway: BlindRenewal}[f.how]
	d := a.blame(mechanism, i)
	d.at = f.at
	d.show(f.mark.request, i, a.requestBefore(i))
	d.showChanges(f.mark.origin(), f.end)
	did := map[ending]string{deleted: "deleted", replaced: "took over", renewedAway: "overwrote"}[f.how]
	if f.end.Step != trace.Removed && f.how == deleted {
		did = "freed"
	}
	whose := fmt.Sprintf("which stood for %s's hold", victim.Client)
	switch {
	case a.isOwnDelete(f):
		whose = fmt.Sprintf("while %s still held the lock", victim.Client)
		d.remedy = remedyOwnDelete
	case isOf(request, victim):
		whose = fmt.Sprintf("which by then stood for its next hold, granted at %s", seconds(victim.Return))
		if request.Op == f.hold.Acquire {
			whose = fmt.Sprintf("which by then stood for a later try of the same call, granted at %s", seconds(victim.Return))
		}
		d.remedy = remedyLateDelete
	}
	d.say("%s and %s the %s, %s", a.landing(i), did, a.entryOn(f.end), whose)
	d.trial.Withhold = []trace.Ref{request.Ref()}
	skew := a.wrongClock(i, holds.Node(victim))
	// Only an acquire judges another's expiry, and only a renewal sets its own.
	judges := request.Call == trace.Acquire && !isOf(request, victim) && e.Expires == 0 && e.Session == ""
	renews := a.isOwnDelete(f) && request.Call != trace.Release
	aboutExpiry := judges || renews
	if skew != none && aboutExpiry {
		a.blameClock(d, skew)
	} else {
		a.refineOwner(d, f, e)
	}
	a.showSuccessors(d, f)
	return d
}

// isOwnDelete reports whether a hold was ended by its own calls, or by work that they started, and by no leftover of an earlier one.
func (a *analysis) isOwnDelete(f *fate) bool {
	request := a.author(f.end)
	leftover := request.Op != none && !a.isUnder(request, f.hold)
	return a.isOwn(request, f.hold, f.mark) && !leftover
}

// requestBefore returns the request that a release or a renewal made before request i, such as a look at the owner, or none.
func (a *analysis) requestBefore(i int) int {
	m := a.message(i)
	if m.Call != trace.Release && m.Call != trace.Renew {
		return none
	}
	return a.lastRequest(m.Op, func(other *trace.Message) bool { return other.Kind == trace.Query && other.Packet < m.Packet })
}

// refineOwner looks for the reason why a request took another's entry for its own.
func (a *analysis) refineOwner(d *diagnosis, f *fate, e *trace.Entry) {
	request, victim := a.author(f.end), a.acquire(f.hold)
	word := a.sharedWord(f.end.By, e)
	if isOf(request, victim) {
		if word != "" && !a.isOwnDelete(f) {
			d.blameOwner()
			d.say("Both go by the owner's value %s, so the server cannot tell them apart", word)
		}
		return
	}
	switch {
	case e.Conn != 0:
		d.mechanism = WrongConnection
		d.say("It ran on the connection that %s had locked on", victim.Client)
	case word != "":
		d.blameOwner()
		d.say("%s and %s both go by the owner's value %s, so the server cannot tell them apart", request.Client, victim.Client, word)
	case request.Op != none && a.HoldOf(request.Op) != nil && a.Granted(a.HoldOf(request.Op)):
		a.showOwnEnd(d, a.HoldOf(request.Op), f.at)
	}
}

// showOwnEnd tells how a stale holder's own mark had ended.
func (a *analysis) showOwnEnd(d *diagnosis, h *holds.Hold, by time.Duration) {
	fates := a.fates(h)
	if len(fates) > 0 && fates[0].at <= by && !fates[0].isWrong() {
		d.say("%s's own %s", a.acquire(h).Client, a.ended(fates[0]))
		d.show(fates[0].mark.request)
		d.showChanges(fates[0].end)
	}
}

// showSuccessors adds the request by which each other hold in the break then got in.
func (a *analysis) showSuccessors(d *diagnosis, f *fate) {
	for _, h := range a.holdsOf(a.finding.Acquires...) {
		next := a.successor(f, h)
		if h != f.hold && next != nil {
			d.show(next.By)
			d.showChanges(next)
		}
	}
}
