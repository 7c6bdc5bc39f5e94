package cause

import (
	"cmp"
	"slices"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/internal/trace"
)

// lockOrder tells of a cycle of clients that each held a lock and waited for the next one's. It blames the
// last of their first grants, which made the cycle certain. It returns nil if the servers did not have one of the holds.
func (a *analysis) lockOrder() *diagnosis {
	cycle := a.finding.Cycle
	marks := map[int]mark{}
	for _, w := range cycle {
		touched := a.touched(w.Held)
		i := slices.IndexFunc(touched, func(m mark) bool { return m.life.At(a.finding.From) != nil })
		if i < 0 {
			return nil
		}
		marks[w.Held] = touched[i]
	}
	closing := slices.MaxFunc(cycle, func(x, y checker.Wait) int { return cmp.Compare(marks[x.Held].request, marks[y.Held].request) })
	request := marks[closing.Held].request
	d := a.blameCall(LockOrder, closing.Held, request)
	d.id = nil
	for _, w := range cycle {
		m := marks[w.Held]
		d.say("%s had the %s, and then asked for the lock %q", a.Ops[w.Held].Client, a.entryOn(m.change()), a.Ops[w.Asked].Lock)
		d.show(m.request)
		d.showChanges(m.change())
		asked := a.requests[w.Asked]
		i := slices.IndexFunc(asked, func(i int) bool { return isCommand(a.message(i)) })
		if i >= 0 {
			d.show(asked[i])
		}
	}
	d.say("Each lock was rightly held, and no holder would release its own before it had the next")
	d.say("The last of them was taken when %s", a.landing(request))
	d.trial.Withhold = []trace.Ref{a.message(request).Ref()}
	return d
}
