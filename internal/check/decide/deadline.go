package decide

import (
	"time"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/holds"
)

// Grace is how long a call may outlive its context: a few round trips.
const Grace = 250 * time.Millisecond

// Deadlines finds, for each lock name, the first call that outlived its context.
func Deadlines(l *holds.Index) map[string]Answer {
	answers := map[string]Answer{}
	for i := range l.Ops {
		op := &l.Ops[i]
		if op.Deadline == 0 || op.Kind == history.Fault || op.Kind == history.Expire || op.Kind == history.Probe {
			continue
		}
		answer := answers[op.Lock]
		answer.Status = max(answer.Status, Holds)
		if Late(l, op) > Grace {
			answer.keepEarliestBreak(impossible(op.Deadline, i, holds.None))
		}
		answers[op.Lock] = answer
	}
	return answers
}

// Late is how long op ran on after its deadline, not counting the time for which its
// node was paused:
//
//	A acquire [0, 10] no deadline 2   A pause [1, 10]
//	=> deadline ok
//
// A call that never returned is not late if its node crashed:
//
//	A acquire [0, never] deadline 2   A crash at 1   B acquire at 10
//	=> deadline ok
func Late(l *holds.Index, op *history.Op) time.Duration {
	node := holds.Node(op)
	from, to := max(op.Deadline, op.Call), min(op.Return, l.End)
	cutShort := op.Return == history.Never && l.Crashed(node) != history.Never
	if to <= from || cutShort {
		return 0
	}
	return l.Clock(node, to) - l.Clock(node, from)
}
