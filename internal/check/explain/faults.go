package explain

import (
	"slices"
	"time"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/holds"
)

// maxFaults is the most faults that one call of faults tells of.
const maxFaults = 3

// An effect is what a kind of fault can do to a lock, as far as the choice of a culprit goes.
type effect int

const (
	// unread marks a kind that a story tells of, and reads nothing into.
	unread effect = iota
	pausesNode
	stopsNode
	skewsClock
	// disturbsCall can leave a call in doubt: with no answer, or failed part-way.
	disturbsCall
	// losesLease can make a server forget a live lease.
	losesLease
)

// effects has every kind of fault that locksim injects. Any other kind is unread.
var effects = map[string]effect{
	history.FaultPause:     pausesNode,
	history.FaultOverrun:   unread,
	history.FaultCrash:     stopsNode,
	history.FaultSkew:      skewsClock,
	history.FaultJump:      losesLease,
	history.FaultDelay:     disturbsCall,
	history.FaultReset:     disturbsCall,
	history.FaultPartition: disturbsCall,
	history.FaultCancel:    disturbsCall,
	history.FaultReject:    disturbsCall,
	history.FaultCompact:   unread,
	history.FaultEvict:     losesLease,
	history.FaultStall:     unread,
	history.FaultRestart:   losesLease,
	history.FaultFailover:  losesLease,
}

// affects reports whether fault was in force, at some time from from to to, on
// the node of one of ops, or on a server.
func affects(fault *history.Op, from, to time.Duration, ops ...*history.Op) bool {
	// A clock that has stepped stays wrong.
	permanent := effects[fault.Fault] == skewsClock && fault.Call == fault.Return
	overBefore := fault.Return < from && !permanent
	if fault.Call > to || overBefore {
		return false
	}
	onItsNode := func(op *history.Op) bool { return holds.Node(op) == holds.Node(fault) }
	return fault.Client == "" || slices.ContainsFunc(ops, onItsNode)
}

// findFault returns the last fault with a given effect that affects ops, or holds.None.
func (e *explainer) findFault(wanted effect, from, to time.Duration, ops ...*history.Op) int {
	for _, i := range slices.Backward(e.Faults) {
		f := &e.Ops[i]
		if effects[f.Fault] == wanted && affects(f, from, to, ops...) {
			return i
		}
	}
	return holds.None
}

// faults tells of the last few faults that affect ops and are not cited yet. It
// returns the last of them, or holds.None.
func (e *explainer) faults(from, to time.Duration, ops ...*history.Op) int {
	var found []int
	for _, i := range e.Faults {
		if affects(&e.Ops[i], from, to, ops...) && !e.cited(i) {
			found = append(found, i)
		}
	}
	last := holds.None
	for _, last = range found[max(len(found)-maxFaults, 0):] {
		e.fault(last)
	}
	return last
}

// fault tells of fault i, unless it is cited already.
func (e *explainer) fault(i int) {
	if e.cited(i) {
		return
	}
	f := e.cite(i)
	switch {
	case f.Return == history.Never:
		e.say("From ", e.at(f.Call), " on, ", faultClause(f))
	case f.Return-f.Call < time.Microsecond:
		e.say("At ", e.at(f.Call), ", ", faultClause(f))
	default:
		e.say("From ", e.at(f.Call), " to ", e.at(f.Return), ", ", faultClause(f))
	}
}

// faultClause says what a fault did, with no time in it.
func faultClause(f *history.Op) string {
	target := who(f)
	if f.Client == "" {
		target = "the server"
	}
	switch {
	case f.Text != "":
		return plain(f.Text)
	case f.Fault == history.FaultPause:
		return target + " was paused"
	case f.Fault == history.FaultCrash:
		return target + " crashed"
	case f.Fault == "":
		return "a fault struck " + target
	}
	return "the fault " + quote(f.Fault) + " struck " + target
}

// pause returns a clause for the longest pause of op's node between from and to,
// and that pause. It returns "" and holds.None if there was none.
func (e *explainer) pause(op *history.Op, from, to time.Duration) (string, int) {
	found, longest := holds.None, time.Duration(0)
	for _, i := range e.Faults {
		f := &e.Ops[i]
		part := min(f.Return, to) - max(f.Call, from)
		if effects[f.Fault] == pausesNode && f.Client != "" && part > longest && affects(f, from, to, op) {
			found, longest = i, part
		}
	}
	if found == holds.None {
		return "", found
	}
	f := e.cite(found)
	if f.Return == history.Never {
		return "paused from " + e.at(f.Call) + " on", found
	}
	return "paused from " + e.at(f.Call) + " to " + e.at(f.Return), found
}
