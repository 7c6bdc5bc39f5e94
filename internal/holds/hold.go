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
		if h := &l.Holds[c.hold]; h.Acquire == None && l.Ops[c.op].Kind == history.Acquire {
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

// Token is the fencing token of a successful exclusive grant, or zero.
func (l *Lock) Token(h *Hold) int64 {
	if !l.Granted(h) || l.Ops[h.Acquire].Shared {
		return 0
	}
	return l.Ops[h.Acquire].Token
}

// Proves reports whether op, one of a hold's later calls, could succeed only
// while the hold lasted.
func Proves(op *history.Op) bool {
	return op.Outcome == history.OK && op.Kind != history.Stop
}

// A Belief is the time for which a client thought that it held the lock.
type Belief struct {
	Hold     *Hold
	From, To time.Duration
	// End is the release or stop that ended it, or None.
	End int
}

// Belief runs from the return of h's acquire to the call of its outermost
// release, or to its stop. It reports false if the client never believed.
func (l *Lock) Belief(h *Hold) (Belief, bool) {
	if !l.Granted(h) {
		return Belief{}, false
	}
	acquire := &l.Ops[h.Acquire]
	depth := 1
	for _, i := range h.Later {
		switch op := &l.Ops[i]; {
		case op.Call < acquire.Call:
			// It cannot be about a grant that nobody had asked for yet.
		case op.Kind == history.Acquire && op.Outcome == history.OK:
			depth++
		case op.Kind == history.Release && depth > 1:
			depth--
		case op.Kind == history.Release || op.Kind == history.Stop:
			return Belief{h, acquire.Return, op.Call, i}, op.Call >= acquire.Return
		}
	}
	return Belief{h, acquire.Return, history.Never, None}, true
}
