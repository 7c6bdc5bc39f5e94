package cause

import (
	"slices"
	"time"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/holds"
	"github.com/locksim/locksim/internal/trace"
)

// wrongAnswer tells of a holder that was told something false about a hold on which nothing wrong was done.
func (a *analysis) wrongAnswer(involved []*holds.Hold) *diagnosis {
	h, op := involved[0], a.finding.Op
	for _, other := range involved {
		if op == none {
			h, op = other, a.idleSuccess(other)
		}
	}
	marks := a.marks(h)
	if op == none || len(marks) == 0 {
		return nil
	}
	told := &a.Ops[op]
	if told.Kind == history.Check {
		return a.failedRenewal(h, marks[0], told)
	}
	i := a.mainRequest(op)
	d := firstDiagnosis(a.onAnotherConnection(op, marks[0]), a.freedAnother(op, marks))
	if d != nil {
		d.trial.Withhold = []trace.Ref{a.message(d.index).Ref()}
		return d
	}
	d = a.blameCall(FalseAnswer, op, i)
	d.at = told.Return
	d.say("%s's %s answered %q at %s, which does not fit what the server had", told.Client, told.Kind, told.Outcome, seconds(told.Return))
	if i != none {
		d.say("Its last request was %s", a.exchange(i))
	}
	d.show(a.requests[op]...)
	d.show(marks[0].request)
	d.showChanges(marks[0].change(), marks[0].life[len(marks[0].life)-1])
	d.trial.Without = a.faultsOn(holds.Node(told), told.Call, told.Return)
	return d
}

// freedAnother tells of a release that freed an entry which was not among its hold's marks, and stood for no
// grant either, such as that of an acquire whose answer was lost. It returns nil if op did not.
func (a *analysis) freedAnother(op int, marks []mark) *diagnosis {
	for _, life := range a.changed[op] {
		n := slices.IndexFunc(life, func(c *trace.Change) bool { return a.author(c) != nil && a.author(c).Op == op })
		own := slices.ContainsFunc(marks, func(m mark) bool { return m.life[0] == life[0] })
		if own || n == 0 || a.Ops[op].Kind != history.Release || a.tiers[placeOf(life[0])] < lockLike || a.author(life[0]) == nil {
			continue
		}
		c := life[n]
		d := a.blame(WrongDelete, c.By)
		d.say("%s and removed the %s, which was %s's", a.landing(c.By), a.entryOn(c), a.author(life[0]).Client)
		if a.sharedWord(c.By, &life[n-1].Entry) != "" {
			d.blameOwner()
		}
		d.show(life[0].By)
		d.showChanges(life[0], c)
		return d
	}
	return nil
}

// idleSuccess returns a release of h that reported success and left h's own marks alone, or none.
func (a *analysis) idleSuccess(h *holds.Hold) int {
	for _, i := range h.Later {
		changesOwn := slices.ContainsFunc(a.changed[i], func(life trace.Life) bool {
			return slices.ContainsFunc(a.marks(h), func(m mark) bool { return m.life[0] == life[0] })
		})
		if a.Ops[i].Kind == history.Release && a.Ops[i].Outcome == history.OK && !changesOwn {
			return i
		}
	}
	return none
}

// failedRenewal tells of a lock that gave up a hold which the server still had.
func (a *analysis) failedRenewal(h *holds.Hold, m mark, told *history.Op) *diagnosis {
	renewals := a.background(h, a.HeldBy(h), told.Return)
	state := m.life.At(told.Return)
	if state != nil && len(a.background(h, state.At+time.Millisecond, told.Return)) == 0 && told.Return-state.At > holds.TTL(a.acquire(h))/2 {
		return a.overdueRenewal(h, m, state, told)
	}
	d := a.blameBackground(FailedRenewal, h, last(renewals))
	d.at = told.Return
	d.say("The server still had %s's %s at %s, when the lock reported it lost", told.Client, a.entryOn(m.change()), seconds(told.Return))
	if len(renewals) > 0 {
		d.say("The last request before that was %s", a.exchange(last(renewals)))
		d.trial.Without = a.faultsOn(holds.Node(told), a.HeldBy(h), told.Return)
	}
	d.show(m.request)
	d.show(renewals[max(0, len(renewals)-3):]...)
	d.showChanges(m.change())
	return d
}

// overdueRenewal tells of a lock that gave a hold up at its own deadline, and had not tried to renew it.
func (a *analysis) overdueRenewal(h *holds.Hold, m mark, state *trace.Change, told *history.Op) *diagnosis {
	f := &fate{hold: h, mark: m, end: state, at: told.Return, renewal: state}
	d := a.blameBackground(NoRenewal, h, none)
	d.at = told.Return
	d.say("%s had sent no renewal of the %s since %s, and gave it up at %s", told.Client, a.entryOn(state), seconds(state.At), seconds(d.at))
	d.setRenewal(a, none, f)
	d.show(m.request, state.By)
	d.showChanges(state)
	d.trial = a.inTime(a.acquire(h), f)
	return d
}
