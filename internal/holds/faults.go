package holds

import (
	"slices"
	"sort"
	"time"

	"github.com/locksim/locksim/history"
)

// nodeFaults holds the faults of one node, or of the servers.
type nodeFaults struct {
	// byKind has the faults of each kind that locksim injects, and all others under "".
	byKind map[string]*faultList
	// pauses holds the times for which the node was paused: sorted, and apart from one another.
	pauses []Span
	// pausedBefore[n] is the length of pauses[:n].
	pausedBefore []time.Duration
}

// A faultList is sorted by call.
type faultList struct {
	ops []int
	// latestEnd[n] is the latest return among ops[:n+1], for a binary search.
	latestEnd []time.Duration
}

// otherFault stands for any kind of fault of a node that the rules do not know, and for every fault of a server but a compact.
const otherFault = ""

var nodeKinds = []string{
	history.FaultPause, history.FaultOverrun, history.FaultCrash, history.FaultSkew,
	history.FaultDelay, history.FaultReset, history.FaultPartition, history.FaultCancel, history.FaultReject,
}

// kindOf is a fault's key in byKind.
func kindOf(fault *history.Op) string {
	if Node(fault) == "" && fault.Fault == history.FaultCompact {
		return fault.Fault
	}
	if Node(fault) == "" || !slices.Contains(nodeKinds, fault.Fault) {
		return otherFault
	}
	return fault.Fault
}

func (l *Index) addFault(i int) {
	l.Faults = append(l.Faults, i)
	op := &l.Ops[i]
	n := l.nodes[Node(op)]
	if n == nil {
		n = &nodeFaults{byKind: map[string]*faultList{}}
		l.nodes[Node(op)] = n
	}
	kind := kindOf(op)
	list, end := n.byKind[kind], op.Return
	if list == nil {
		list = &faultList{}
		n.byKind[kind] = list
	} else {
		end = max(end, list.latestEnd[len(list.ops)-1])
	}
	list.ops, list.latestEnd = append(list.ops, i), append(list.latestEnd, end)
	if kind == history.FaultPause {
		n.addPause(Span{op.Call, op.Return})
	}
}

// addPause adds a pause that begins no earlier than any other.
func (n *nodeFaults) addPause(s Span) {
	last := len(n.pauses) - 1
	switch {
	case last < 0:
		n.pauses, n.pausedBefore = []Span{s}, []time.Duration{0}
	case s.From <= n.pauses[last].To:
		n.pauses[last].To = max(n.pauses[last].To, s.To)
	default:
		n.pausedBefore = append(n.pausedBefore, n.pausedBefore[last]+n.pauses[last].To-n.pauses[last].From)
		n.pauses = append(n.pauses, s)
	}
}

// Clock is a node's running time at a given true time: true time, less all that the node has spent paused.
func (l *Index) Clock(node string, at time.Duration) time.Duration {
	n := l.nodes[node]
	if n == nil {
		return at
	}
	last := sort.Search(len(n.pauses), func(i int) bool { return n.pauses[i].From > at }) - 1
	if last < 0 {
		return at
	}
	return at - n.pausedBefore[last] - (min(at, n.pauses[last].To) - n.pauses[last].From)
}

// rewind returns the earliest time since which a node, at a given time, had run for no more than d.
func (l *Index) rewind(node string, at, d time.Duration) time.Duration {
	reading, n := l.Clock(node, at)-d, l.nodes[node]
	if n == nil {
		return reading
	}
	last := sort.Search(len(n.pauses), func(i int) bool { return n.pauses[i].From-n.pausedBefore[i] >= reading }) - 1
	if last < 0 {
		return reading
	}
	return reading + n.pausedBefore[last] + n.pauses[last].To - n.pauses[last].From
}

func (l *Index) faultsOf(node, kind string) faultList {
	n := l.nodes[node]
	if n == nil || n.byKind[kind] == nil {
		return faultList{}
	}
	return *n.byKind[kind]
}

// firstEnding is when the first of a node's faults of some kinds began, among those
// that ended at from or later. It is history.Never if there is none.
func (l *Index) firstEnding(node string, from time.Duration, kinds ...string) time.Duration {
	first := history.Never
	for _, kind := range kinds {
		list := l.faultsOf(node, kind)
		n, _ := slices.BinarySearch(list.latestEnd, from)
		if n < len(list.ops) {
			first = min(first, l.Ops[list.ops[n]].Call)
		}
	}
	return first
}

// firstBeginning is like firstEnding, for the faults that began at from or later.
func (l *Index) firstBeginning(node string, from time.Duration, kinds ...string) time.Duration {
	first := history.Never
	for _, kind := range kinds {
		ops := l.faultsOf(node, kind).ops
		n := sort.Search(len(ops), func(n int) bool { return l.Ops[ops[n]].Call >= from })
		if n < len(ops) {
			first = min(first, l.Ops[ops[n]].Call)
		}
	}
	return first
}

// firstOnServer is firstEnding for the faults of the servers. A compact ends no hold and holds no request up, so it is not among them:
//
//	A acquire at 0 ttl 30 renewed   A check at 31 no   A release at 45 done   S compact at 5
//	=> retention broken
func (l *Index) firstOnServer(from time.Duration) time.Duration {
	return l.firstEnding("", from, otherFault)
}

// Crashed is when a node first crashed, or history.Never.
func (l *Index) Crashed(node string) time.Duration {
	return l.firstEnding(node, -history.Never, history.FaultCrash)
}

// CrashDuring is when a crash of its node put an end to op, or to the hold that op made.
// It is history.Never if none did. A node that calls after its crash has been started again:
//
//	A crash at 0   A acquire at 40 ttl 30   B acquire [41, 100] ttl 30   A release at 100 done   P probe at 101
//	=> handover ok
func (l *Index) CrashDuring(op *history.Op) time.Duration {
	return max(op.Call, l.firstEnding(Node(op), op.Call, history.FaultCrash))
}

// Disrupts reports whether a fault can stop a call, or leave it half done. Work that
// runs long, a wrong clock and a compact cannot, and a cancel touches only the call that it ends.
func Disrupts(fault *history.Op) bool { return slices.Contains(disrupting, kindOf(fault)) }

var disrupting = []string{
	history.FaultPause, history.FaultCrash, history.FaultDelay, history.FaultReset, history.FaultPartition, history.FaultReject, otherFault,
}

// Disrupted reports whether a fault that Disrupts had struck op's node, or a server, by op's return.
func (l *Index) Disrupted(op *history.Op) bool { return l.DisruptedSince(op, -history.Never) }

// DisruptedSince is Disrupted for the faults that were not over before a given time.
func (l *Index) DisruptedSince(op *history.Op, since time.Duration) bool {
	first := min(l.firstEnding(Node(op), since, disrupting...), l.firstOnServer(since))
	return first <= min(op.Return, l.End)
}

// Cancelled reports whether a cancel struck op's node during op.
func (l *Index) Cancelled(op *history.Op) bool {
	return l.firstEnding(Node(op), op.Call, history.FaultCancel) <= min(op.Return, l.End)
}

// HeldUp reports whether, at a given time, a fault was holding up the node that made op, or its traffic.
func (l *Index) HeldUp(op *history.Op, at time.Duration) bool {
	return l.firstEnding(Node(op), at, history.FaultPause, history.FaultDelay, history.FaultPartition) <= at
}
