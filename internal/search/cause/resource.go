package cause

import (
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
	case lost != nil && !fenced && lost.how != ranOut, lost != nil && a.closedByOwnNode(lost):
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
