package decide

import (
	"sort"
	"time"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/holds"
)

// Grace is how long a call may outlive its context: a few round trips.
const Grace = 250 * time.Millisecond

// Progress reads the lock's probes.
func Progress(l *holds.Lock) Answer {
	status := Nothing
	for _, i := range l.Probes {
		switch op := &l.Ops[i]; {
		case op.Outcome == history.No || op.Until != 0 && op.Return > op.Until:
			return impossible(op.Call, i, holds.None)
		case op.Outcome == history.OK && op.Return != history.Never:
			status = max(status, Holds)
		default:
			status = Undecided
		}
	}
	return Answer{Status: status}
}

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
			answer.earlier(impossible(op.Deadline, i, holds.None))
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
		switch op := &l.Ops[i]; op.Fault {
		case history.FaultPause:
			n.paused[holds.Node(op)] = n.paused[holds.Node(op)].add(span{op.Call, op.Return})
		case history.FaultCrash:
			n.crashed[holds.Node(op)] = true
		}
	}
	return n
}

// Late is how long op ran on after its deadline, paused time aside.
func (n Nodes) Late(op *history.Op) time.Duration {
	from, to := max(op.Deadline, op.Call), min(op.Return, n.end)
	if to <= from || op.Return == history.Never && n.crashed[holds.Node(op)] {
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
