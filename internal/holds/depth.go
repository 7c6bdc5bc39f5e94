package holds

import (
	"iter"
	"time"

	"github.com/locksim/locksim/history"
)

// Depths yields each of h's later calls, with h's re-entry depth after it. The
// depth starts at 1. A re-entry adds one and a release takes one off, if counts
// accepts the call: which outcomes count depends on whether the caller wants the
// client's own count or a bound on the server's.
func (l *Lock) Depths(h *Hold, counts func(*history.Op) bool) iter.Seq2[int, int] {
	return func(yield func(op, depth int) bool) {
		depth := 1
		for _, i := range h.Later {
			op := &l.Ops[i]
			switch {
			case op.Kind == history.Acquire && counts(op):
				depth++
			case op.Kind == history.Release && counts(op):
				depth--
			}
			if !yield(i, depth) {
				return
			}
		}
	}
}

// FinalDepth is the last of Depths: how many entries of h have no release.
func (l *Lock) FinalDepth(h *Hold, counts func(*history.Op) bool) int {
	final := 1
	for _, depth := range l.Depths(h, counts) {
		final = depth
	}
	return final
}

// clientCounts reports whether op changes the depth of h as its client counts it.
// The client counts the re-entries that succeeded, and every release that it
// called, whatever came of the call:
//
//	A acquire at 0   A acquire at 1   A release at 2   B acquire at 3
//	=> exclusion broken
//
//	A acquire at 0 until 5   A release [1, never]   B acquire at 6
//	=> exclusion ok
func (l *Lock) clientCounts(h *Hold, op *history.Op) bool {
	counted := op.Kind == history.Release || op.Outcome == history.OK
	return counted && op.Call >= l.Ops[h.Acquire].Call
}

// outermostRelease returns the release with which h's client gave the lock up, or None.
func (l *Lock) outermostRelease(h *Hold) int {
	for i, depth := range l.Depths(h, func(op *history.Op) bool { return l.clientCounts(h, op) }) {
		if depth == 0 {
			return i
		}
	}
	return None
}

// InnerRelease returns the last release, called by a given time and not refused,
// that should have left h held. It returns None if there is none.
func (l *Lock) InnerRelease(h *Hold, by time.Duration) int {
	found := None
	for i, depth := range l.Depths(h, func(op *history.Op) bool { return l.clientCounts(h, op) }) {
		op := &l.Ops[i]
		if op.Call > by || depth == 0 {
			break
		}
		if op.Kind == history.Release && op.Outcome != history.No && l.clientCounts(h, op) {
			found = i
		}
	}
	return found
}
