package holds

import (
	"time"

	"github.com/locksim/locksim/history"
)

// A Hold is one grant, and what was done with it.
type Hold struct {
	// Acquire is the acquire that made the grant, or may have. It is None for a
	// grant that was refused or never asked for.
	Acquire int
	// Later holds the re-entries, renewals, releases and stops, sorted by call.
	Later []int
}

// gatherHolds groups the calls by grant, with one allocation for all of them.
func (l *Lock) gatherHolds() {
	counts := make([]int, len(l.grants))
	for _, c := range l.calls {
		counts[c.hold]++
	}
	pool := make([]int, len(l.calls))
	l.Holds = make([]Hold, len(counts))
	for n, count := range counts {
		l.Holds[n] = Hold{Acquire: None, Later: pool[:0:count]}
		pool = pool[count:]
	}
	for _, c := range l.calls {
		h := &l.Holds[c.hold]
		if h.Acquire == None && l.Ops[c.op].Kind == history.Acquire {
			h.Acquire = c.op
		} else {
			h.Later = append(h.Later, c.op)
		}
	}
	l.calls = nil
}

// HoldOf returns the hold under which operation i was made, or nil.
func (l *Lock) HoldOf(i int) *Hold {
	if n, ok := l.grants[l.Ops[i].Grant]; ok {
		return &l.Holds[n]
	}
	return nil
}

// Granted reports whether h's client was told that it had the lock.
func (l *Lock) Granted(h *Hold) bool {
	return h.Acquire != None && l.Ops[h.Acquire].Outcome == history.OK
}

// Shared reports whether h was asked for as a shared hold.
func (l *Lock) Shared(h *Hold) bool { return h.Acquire != None && l.Ops[h.Acquire].Shared }

// Conflict reports whether a and b are two holds that must not overlap.
func (l *Lock) Conflict(a, b *Hold) bool {
	bothShared := l.Shared(a) && l.Shared(b)
	return a != b && !bothShared
}

// Token is the fencing token of a successful exclusive grant, or zero.
func (l *Lock) Token(h *Hold) int64 {
	if !l.Granted(h) || l.Shared(h) {
		return 0
	}
	return l.Ops[h.Acquire].Token
}

// ProvesHeld reports whether op, one of a hold's calls, could succeed only while
// the hold lasted.
func ProvesHeld(op *history.Op) bool {
	return op.Outcome == history.OK && op.Kind != history.Stop
}

// HeldBy is the first time at which h, which has an acquire, was known to have the
// lock. If none of its calls succeeded, that is the call of its acquire.
func (l *Lock) HeldBy(h *Hold) time.Duration {
	if l.Granted(h) {
		return l.Ops[h.Acquire].Return
	}
	success := l.SuccessAfter(h, -history.Never)
	if success != None {
		return l.Ops[success].Return
	}
	return l.Ops[h.Acquire].Call
}

// SuccessAfter returns the first of h's later calls to succeed at from or after, or None.
func (l *Lock) SuccessAfter(h *Hold, from time.Duration) int {
	for _, i := range h.Later {
		op := &l.Ops[i]
		if ProvesHeld(op) && op.Return >= from {
			return i
		}
	}
	return None
}
