package explain

import (
	"slices"
	"time"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/holds"
)

// maxFaults is the most faults that one call of faults tells of.
const maxFaults = 3

// strikes reports whether fault was in force, at some time from from to to, on
// the node of one of ops, or on a server.
func strikes(fault *history.Op, from, to time.Duration, ops ...*history.Op) bool {
	// A clock that has stepped stays wrong.
	lasts := fault.Fault == history.FaultSkew && fault.Call == fault.Return
	if fault.Call > to || fault.Return < from && !lasts {
		return false
	}
	return fault.Client == "" || slices.ContainsFunc(ops, func(op *history.Op) bool { return holds.Node(op) == holds.Node(fault) })
}

// findFault returns the last fault, of one of kinds, that strikes.
func (t *teller) findFault(kinds []string, from, to time.Duration, ops ...*history.Op) int {
	for _, i := range slices.Backward(t.Faults) {
		if f := &t.Ops[i]; slices.Contains(kinds, f.Fault) && strikes(f, from, to, ops...) {
			return i
		}
	}
	return holds.None
}

// faults tells of the last few faults that strike and are not told yet, and
// returns the last of them.
func (t *teller) faults(from, to time.Duration, ops ...*history.Op) int {
	var found []int
	for _, i := range t.Faults {
		if strikes(&t.Ops[i], from, to, ops...) && !t.cited(i) {
			found = append(found, i)
		}
	}
	last := holds.None
	for _, last = range found[max(len(found)-maxFaults, 0):] {
		t.fault(last)
	}
	return last
}

func (t *teller) fault(i int) {
	if t.cited(i) {
		return
	}
	switch f := t.cite(i); {
	case f.Return == history.Never:
		t.say("From ", t.at(f.Call), " on, ", clause(f))
	case f.Return-f.Call < time.Microsecond:
		t.say("At ", t.at(f.Call), ", ", clause(f))
	default:
		t.say("From ", t.at(f.Call), " to ", t.at(f.Return), ", ", clause(f))
	}
}

func clause(f *history.Op) string {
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

// pause returns a clause for the longest pause of op's node between from and to.
func (t *teller) pause(op *history.Op, from, to time.Duration) (string, int) {
	found, longest := holds.None, time.Duration(0)
	for _, i := range t.Faults {
		f := &t.Ops[i]
		if part := min(f.Return, to) - max(f.Call, from); f.Fault == history.FaultPause && f.Client != "" && part > longest && strikes(f, from, to, op) {
			found, longest = i, part
		}
	}
	if found == holds.None {
		return "", found
	}
	f := t.cite(found)
	if f.Return == history.Never {
		return "paused from " + t.at(f.Call) + " on", found
	}
	return "paused from " + t.at(f.Call) + " to " + t.at(f.Return), found
}
