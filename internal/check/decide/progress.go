package decide

import (
	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/holds"
)

// Progress returns deadlock, which is the lock's entry in Deadlocks, if that is a break. Otherwise it reads the lock's probes.
// A probe fails if it gave up, and also if it got
// the lock later than it had to:
//
//	P probe [0, 10] until 5
//	=> progress broken
func Progress(l *holds.Lock, deadlock Answer) Answer {
	if deadlock.Status == Broken {
		return deadlock
	}
	status := Nothing
	for _, i := range l.Probes {
		op := &l.Ops[i]
		late := op.Until != 0 && op.Return > op.Until
		switch {
		case op.Outcome == history.No || late:
			return impossible(op.Call, i, holds.None)
		case op.Outcome == history.OK && op.Return != history.Never:
			status = max(status, Holds)
		default:
			status = Undecided
		}
	}
	return Answer{Status: status}
}
