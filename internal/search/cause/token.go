package cause

import (
	"slices"
	"strconv"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/holds"
	"github.com/locksim/locksim/internal/trace"
)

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
		better := found == none || isCommand(a.message(i))
		if gives && better {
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
	d := firstDiagnosis(a.splitBrain([]*holds.Hold{old, next}), a.lateToken(old), a.lateToken(next), a.forgottenCounter(old, next))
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
			forgotten := isForgetting(c)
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
