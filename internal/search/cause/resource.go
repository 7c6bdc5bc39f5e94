package cause

import (
	"slices"
	"strconv"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/holds"
	"github.com/locksim/locksim/internal/trace"
)

// lostUpdate explains a write that wiped out another. If the lock failed, that is the cause. If
// it only passed on, the cause is the old holder's write, which the resource should have refused.
func (a *analysis) lostUpdate() *diagnosis {
	update := a.finding.LostUpdate
	if update == nil {
		return nil
	}
	involved := a.holdsOf(update.Lost, update.Over)
	if len(involved) < 2 {
		return nil
	}
	old, next, stale := involved[0], involved[1], update.Lost
	if a.HeldBy(next) < a.HeldBy(old) {
		old, next, stale = next, old, update.Over
	}
	a.finding.Acquires = []int{old.Acquire, next.Acquire}
	d := a.lockFault(involved)
	lost := a.firstLoss([]*holds.Hold{old, next})
	released := a.ReleasedAt(old) <= a.HeldBy(next)
	fenced := a.Token(old) != 0 && a.Token(next) != 0
	switch {
	case d != nil:
		return d
	case fenced && a.Token(old) >= a.Token(next):
		return a.tokenOrder(old, next)
	case lost == nil && !released:
		return a.bothLetIn(old, next)
	case lost != nil && lost.how != ranOut && !fenced:
		return a.loss(lost)
	}
	return a.staleWrite(stale, old, next, lost)
}

// staleWrite tells of old's write, which the resource took after next had the lock. lost is nil if old had released it.
func (a *analysis) staleWrite(write int, old, next *holds.Hold, lost *fate) *diagnosis {
	i := a.mainRequest(write)
	stale, fresh := a.acquire(old), a.acquire(next)
	d := a.blameCall(StaleWrite, write, i)
	if lost != nil {
		d.say("%s's %s", stale.Client, a.ended(lost))
		d.show(lost.mark.request)
		d.showChanges(lost.mark.change(), lost.end)
		a.showSuccessors(d, lost)
	}
	if i != none {
		d.say("%s, after the lock had gone to %s, and the resource took it", a.landing(i), fresh.Client)
		d.trial.Withhold = []trace.Ref{a.message(i).Ref()}
	}
	for _, access := range a.Accesses {
		if a.HoldOf(access.Op) == next {
			d.show(a.mainRequest(access.Op))
		}
	}
	if a.Token(old) != 0 && a.Token(next) != 0 {
		d.say("Its token, %d, was lower than the %d that %s had shown", stale.Token, fresh.Token, fresh.Client)
		d.remedy = remedyFenceReads
	}
	return d
}

// tokens explains two grants whose fencing tokens did not rise.
func (a *analysis) tokens() *diagnosis {
	involved := a.holdsOf(a.finding.Acquires...)
	if len(involved) < 2 {
		return a.safety(involved)
	}
	for _, h := range involved {
		d := a.lateToken(h)
		if d != nil {
			return d
		}
	}
	if a.HeldBy(involved[1]) < a.HeldBy(involved[0]) {
		slices.Reverse(involved)
	}
	return a.tokenOrder(involved[0], involved[1])
}

// tokenRequest returns the request of h's acquire whose answer first had its token, or none.
func (a *analysis) tokenRequest(h *holds.Hold) int {
	token := strconv.FormatInt(a.Token(h), 10)
	found := none
	for _, i := range a.requests[h.Acquire] {
		answer := a.answer(i)
		gives := answer != nil && slices.Contains(words(answer.Text), token)
		if gives && (found == none || isCommand(a.message(i))) {
			found = i
		}
	}
	return found
}

// lateToken tells of a token that was drawn after its hold had ended. It returns nil if h's was not.
func (a *analysis) lateToken(h *holds.Hold) *diagnosis {
	i, fates := a.tokenRequest(h), a.fates(h)
	if i == none || len(fates) == 0 || fates[0].at > a.message(i).Arrived || fates[0].mark.request == i {
		return nil
	}
	f, op := fates[0], a.acquire(h)
	if f.isWrong() {
		return a.wrongChange(f)
	}
	d := a.blame(LateToken, i)
	d.say("%s's %s", op.Client, a.ended(f))
	d.say("%s and drew the token %d, for a hold that was over", a.landing(i), op.Token)
	d.show(f.mark.request)
	d.showChanges(f.mark.change(), f.end)
	for _, other := range a.holdsOf(a.finding.Acquires...) {
		d.show(a.tokenRequest(other))
	}
	d.trial.Withhold = []trace.Ref{a.message(i).Ref()}
	return d
}

// tokenOrder tells why the later of two holds had a token that was no higher.
func (a *analysis) tokenOrder(old, next *holds.Hold) *diagnosis {
	d := firstDiagnosis(a.lateToken(old), a.lateToken(next), a.forgottenCounter(old, next))
	if d != nil {
		return d
	}
	earlier, later := a.acquire(old), a.acquire(next)
	i := firstOf(a.tokenRequest(next), a.mainRequest(next.Acquire))
	d = a.blameCall(StaleToken, next.Acquire, i)
	d.at = later.Return
	marks := a.marks(next)
	if len(marks) > 0 && marks[0].adopted {
		d.setMessage(a, marks[0].request)
		d.say("%s and found the %s still there from an earlier hold, so it wrote nothing", a.landing(marks[0].request), a.entryOn(marks[0].change()))
		d.showChanges(marks[0].change())
		d.trial.Remove = a.removals(marks[:1], later.Call)
	}
	d.say("%s's token, %d, is no higher than the %d that %s had before it", later.Client, later.Token, earlier.Token, earlier.Client)
	d.show(i, a.tokenRequest(old))
	return d
}

// forgottenCounter tells of an entry that old's acquire wrote, and that the server lost before next's.
func (a *analysis) forgottenCounter(old, next *holds.Hold) *diagnosis {
	var lost *fate
	for _, life := range a.lives {
		for n, c := range life {
			forgotten := c.Why == trace.ByRestart || c.Why == trace.ByFailover
			between := a.acquire(old).Call <= c.At && c.At <= a.HeldBy(next)
			better := lost == nil || a.tiers[placeOf(c)] < a.tiers[placeOf(lost.end)]
			if forgotten && between && better && n > 0 && a.author(life[n-1]) != nil {
				m := mark{life: life, since: n - 1, request: life[n-1].By}
				lost = &fate{hold: old, mark: m, end: c, at: c.At, how: forgot, renewal: life[n-1]}
			}
		}
	}
	if lost == nil || a.Ops[old.Acquire].Outcome != history.OK {
		return nil
	}
	d := a.serverFault(lost)
	d.at = lost.at
	d.say("The next token was drawn from what was left")
	d.show(a.tokenRequest(next))
	d.showChanges(lost.renewal, lost.end)
	return d
}

func firstDiagnosis(all ...*diagnosis) *diagnosis {
	for _, d := range all {
		if d != nil {
			return d
		}
	}
	return nil
}
