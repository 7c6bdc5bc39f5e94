package decide

import (
	"slices"
	"time"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/holds"
)

// A tenure is what a hold's own calls, and its session, say about when the
// server must have had it.
type tenure struct {
	*holds.Lock
	hold *holds.Hold
	// due is the first return, and need the last call, among the acquire and the
	// successes: the hold started by the one, and lasted to the other. dueOp and
	// needOp are those operations.
	due, need     time.Duration
	dueOp, needOp int
	// lapse is when the last lease that it claimed runs out.
	lapse time.Duration
	// limit is the return of limitOp, the first operation that certainly came
	// after the start and cannot leave the hold in place.
	limit   time.Duration
	limitOp int
	nested  bool
	ways    []way
	// expires holds the expires that can touch it before horizon, when it is
	// certainly free to go.
	expires []int
	horizon time.Duration
	// rough marks a tenure whose ways allow more than the model does.
	rough bool
}

// newTenure appends the hold's ways to ways. It reports false for a hold that
// constrains nothing: an acquire of unknown outcome that led to no success may
// never have happened.
func newTenure(l *holds.Lock, h *holds.Hold, ways []way) (tenure, bool) {
	t := tenure{
		Lock: l, hold: h, due: history.Never, need: -history.Never, lapse: -history.Never,
		limit: history.Never, dueOp: holds.None, limitOp: holds.None, ways: ways,
	}
	if h.Acquire != holds.None {
		t.note(h.Acquire)
	}
	for _, i := range h.Later {
		op := &l.Ops[i]
		t.nested = t.nested || op.Kind == history.Acquire
		if holds.Proves(op) {
			t.note(i)
		}
	}
	if t.due == history.Never {
		return t, false
	}
	if h.Acquire != holds.None && t.due >= l.Ops[h.Acquire].Call {
		t.findWays()
	}
	return t, true
}

func (t *tenure) note(i int) {
	op := &t.Ops[i]
	if end := holds.End(op); end < t.due {
		t.due, t.dueOp = end, i
	}
	if op.Call >= t.need {
		t.need, t.needOp = op.Call, i
	}
	if op.Kind != history.Release {
		t.lapse = max(t.lapse, holds.Claim(op))
	}
}

// bar notes that operation i cannot happen inside the hold.
func (t *tenure) bar(i int) {
	if op := &t.Ops[i]; op.Call > t.due && holds.End(op) < t.limit {
		t.limit, t.limitOp = holds.End(op), i
	}
}

// endBy adds the way in which operation i ends the hold.
func (t *tenure) endBy(i, expire int) {
	op := &t.Ops[i]
	if ready := max(t.need, op.Call); ready <= holds.End(op) {
		t.ways = append(t.ways, way{ready, min(t.due, holds.End(op)), expire})
	}
}

func (t *tenure) findWays() {
	for _, i := range t.hold.Later {
		if op := &t.Ops[i]; op.Outcome == history.No && op.Kind != history.Stop {
			t.bar(i)
		}
	}
	t.horizon = max(t.need, t.lapse)
	possible := false
	if t.nested {
		possible = t.releaseNested()
	} else {
		possible = t.releaseOnce()
	}
	if !possible {
		t.ways = t.ways[:0]
		return
	}
	ready := t.horizon
	if t.rough {
		ready = t.need
	}
	t.ways = append(t.ways, way{ready, t.due, holds.None})
	for i := range t.Endings(&t.Ops[t.hold.Acquire], max(t.horizon, t.due)) {
		if t.Ops[i].Call > t.limit {
			break
		}
		t.expires = append(t.expires, i)
		t.bar(i)
		if max(t.need, t.Ops[i].Call) < ready {
			t.endBy(i, i)
		}
	}
	t.ways = slices.DeleteFunc(t.ways, func(w way) bool { return w.ready > t.limit })
}

// releaseOnce applies the releases of a hold that was never re-entered, and
// reports whether they are possible. It brings horizon forward to the first of
// them that can end the hold however late it starts.
func (t *tenure) releaseOnce() bool {
	released := holds.None
	for _, i := range t.hold.Later {
		op := &t.Ops[i]
		if op.Kind != history.Release || op.Outcome == history.No {
			continue
		}
		t.bar(i)
		if op.Outcome == history.OK {
			if released != holds.None {
				t.needOp, t.limitOp = i, released
				return false
			}
			released = i
		}
		if holds.End(op) < t.due {
			t.endBy(i, holds.None)
		} else if holds.End(op) >= t.need {
			t.horizon = min(t.horizon, max(t.need, op.Call))
		}
	}
	if released != holds.None && t.Ops[released].Return < t.need {
		t.limitOp = released
		return false
	}
	return true
}

// releaseNested is releaseOnce for a hold with re-entries. It counts the depth
// down, and so needs the calls that certainly changed it to come one by one.
func (t *tenure) releaseNested() bool {
	if t.rough = t.tangled(); t.rough {
		t.horizon = min(t.horizon, t.balanced())
		return true
	}
	depth := 1
	var spare, leaves []time.Duration // the calls of unknown re-entries, and of releases yet to count
	for _, i := range t.hold.Later {
		if op := &t.Ops[i]; op.Kind == history.Acquire && op.Outcome == history.Unknown {
			spare = append(spare, op.Call)
		}
	}
	for _, i := range t.hold.Later {
		switch op := &t.Ops[i]; {
		case op.Kind == history.Acquire && op.Outcome == history.OK:
			depth++
		case op.Kind != history.Release || op.Outcome == history.No:
		case holds.End(op) >= t.need:
			leaves = append(leaves, op.Call)
		case depth > 1:
			depth--
		case len(spare) > 0 && spare[0] <= op.Return:
			// The hold outlived this release, so an unknown re-entry took effect.
			spare = spare[1:]
		default:
			t.limitOp = i
			return false
		}
	}
	if depth <= len(leaves) {
		t.horizon = min(t.horizon, max(t.need, leaves[depth-1]))
	}
	return true
}

// changesDepth reports whether op certainly entered or left, if the hold lasted.
func changesDepth(op *history.Op) bool {
	return (op.Kind == history.Acquire || op.Kind == history.Release) && (op.Outcome == history.OK || op.Outcome == history.Done)
}

// tangled reports whether two calls that change the depth overlap.
func (t *tenure) tangled() bool {
	last := t.Ops[t.hold.Acquire].Return
	for _, i := range t.hold.Later {
		if op := &t.Ops[i]; changesDepth(op) {
			if op.Call <= last {
				return true
			}
			last = op.Return
		}
	}
	return false
}

// balanced returns a time by which every entry had its release, in any order.
func (t *tenure) balanced() time.Duration {
	depth, last := 1, t.need
	for _, i := range t.hold.Later {
		switch op := &t.Ops[i]; {
		case op.Kind == history.Acquire:
			depth++
		case changesDepth(op) && (op.Outcome == history.OK || op.Call > t.due):
			depth, last = depth-1, max(last, op.Return)
		}
	}
	if depth > 0 {
		return history.Never
	}
	return last
}

// contradiction explains a tenure that has no way.
func (t *tenure) contradiction() Answer {
	a := impossible(t.due, t.dueOp, holds.None)
	switch {
	case t.limitOp == holds.None:
		// A success came with no acquire before it.
	case t.Ops[t.limitOp].Outcome == history.No:
		a = impossible(t.limit, t.limitOp, holds.None)
	default:
		a = impossible(t.Ops[t.needOp].Return, t.needOp, t.limitOp)
	}
	a.First = t.hold
	return a
}
