package decide

import (
	"sort"
	"time"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/holds"
)

// Grace is how long a call may outlive its context: a few round trips.
const Grace = 250 * time.Millisecond

// Deadlines finds, for each lock name, the first call that outlived its context.
func Deadlines(l *holds.Index) map[string]Answer {
	nodes := NewNodes(l)
	answers := map[string]Answer{}
	for i := range l.Ops {
		op := &l.Ops[i]
		if op.Deadline == 0 || op.Kind == history.Fault || op.Kind == history.Expire || op.Kind == history.Probe {
			continue
		}
		answer := answers[op.Lock]
		answer.Status = max(answer.Status, Holds)
		if nodes.Late(op) > Grace {
			answer.keepEarliestBreak(impossible(op.Deadline, i, holds.None))
		}
		answers[op.Lock] = answer
	}
	return answers
}

// Nodes knows when each node could not run.
type Nodes struct {
	end     time.Duration
	paused  map[string]cover
	crashed map[string]bool
}

// NewNodes reads the pauses and crashes of l.
func NewNodes(l *holds.Index) Nodes {
	n := Nodes{l.End, map[string]cover{}, map[string]bool{}}
	for _, i := range l.Faults {
		op := &l.Ops[i]
		switch op.Fault {
		case history.FaultPause:
			n.paused[holds.Node(op)] = n.paused[holds.Node(op)].add(span{op.Call, op.Return})
		case history.FaultCrash:
			n.crashed[holds.Node(op)] = true
		}
	}
	return n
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
func (n Nodes) Late(op *history.Op) time.Duration {
	from, to := max(op.Deadline, op.Call), min(op.Return, n.end)
	cutShort := op.Return == history.Never && n.crashed[holds.Node(op)]
	if to <= from || cutShort {
		return 0
	}
	late, pauses := to-from, n.paused[holds.Node(op)]
	first := sort.Search(len(pauses), func(i int) bool { return pauses[i].to > from })
	for _, p := range pauses[first:] {
		if p.from >= to {
			break
		}
		late -= min(p.to, to) - max(p.from, from)
	}
	return late
}
