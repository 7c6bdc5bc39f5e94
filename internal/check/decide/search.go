package decide

import (
	"cmp"
	"context"
	"slices"

	"github.com/anishathalye/porcupine"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/holds"
)

// A modelFunc is one of package model's functions.
type modelFunc func(history.History) (porcupine.Model, []porcupine.Operation)

// A Budget bounds porcupine's searches. It counts, and reads no clock, so the
// same history always gets the same answer.
type Budget struct {
	// Steps is what is left for all the searches together. Applying an operation
	// to a state is a step, and so is comparing two states.
	Steps int64
	// Memory is the bytes that one search may keep.
	Memory int64
}

// stateBytes is a generous figure for what porcupine keeps of one state, apart
// from its set of operations and the holders in it.
const stateBytes = 400

// Search has porcupine check the operations of one lock against m, and takes the
// steps out of b. It returns Holds or Broken, or Undecided if b ran out or ctx ended.
func (b *Budget) Search(ctx context.Context, m porcupine.Model, ops []porcupine.Operation) Status {
	// porcupine keeps at most one state, and one bit set, for each accepted step.
	statesLeft := b.Memory / int64(stateBytes+len(ops)/8+24*min(len(ops), 64))
	exhausted, steps := false, 0
	bounded := porcupine.Model{
		Init:  m.Init,
		Equal: func(x, y any) bool { return b.spend() && m.Equal(x, y) },
		Step: func(state, in, out any) (bool, any) {
			exhausted = exhausted || statesLeft <= 0 || !b.spend() || canceled(ctx, steps)
			if exhausted {
				// Once every step is refused, porcupine unwinds and returns at once.
				return false, state
			}
			steps++
			ok, next := m.Step(state, in, out)
			if ok {
				statesLeft--
			}
			return ok, next
		},
	}
	switch {
	case porcupine.CheckOperations(bounded, ops):
		return Holds
	case exhausted:
		return Undecided
	}
	return Broken
}

func (b *Budget) spend() bool {
	b.Steps--
	return b.Steps >= 0
}

// Linearizations returns the longest legal orders of ops, the same on every run.
// It repeats the search with no budget, so Search must have decided ops first.
// Search does not collect the orders itself, because porcupine then walks the
// whole order at each dead end, which no step counts.
func Linearizations(m porcupine.Model, ops []porcupine.Operation) porcupine.LinearizationInfo {
	_, info := porcupine.CheckOperationsVerbose(m, ops, 0)
	for _, orders := range info.PartialLinearizations() {
		slices.SortFunc(orders, slices.Compare) // porcupine collects them from a map
	}
	return info
}

// stuckAt is for operations that Search found Broken. It returns the Output of the
// first to return among those that the longest legal order leaves out.
func stuckAt(m porcupine.Model, ops []porcupine.Operation) int {
	info := Linearizations(m, ops)
	// Of two orders of one length, prefer the one that keeps closer to the order of the calls.
	byCall := func(i, j int) int { return cmp.Compare(ops[i].Call, ops[j].Call) }
	var longest []int
	for _, order := range info.PartialLinearizations()[0] {
		if cmp.Or(cmp.Compare(len(longest), len(order)), slices.CompareFunc(order, longest, byCall)) < 0 {
			longest = order
		}
	}
	linearized := make([]bool, len(ops))
	for _, n := range longest {
		linearized[n] = true
	}
	var rest []porcupine.Operation
	for n, op := range ops {
		if !linearized[n] {
			rest = append(rest, op)
		}
	}
	return slices.MinFunc(rest, func(a, b porcupine.Operation) int { return cmp.Compare(a.Return, b.Return) }).Output.(int)
}

// maxEvidence is the most operations that go to porcupine for a second opinion.
const maxEvidence = 400

// secondOpinion returns the budget for a second opinion. It is apart from the
// caller's budget, which a break that is already known should not use up.
func secondOpinion() *Budget { return &Budget{Steps: 4 * maxEvidence, Memory: 16 << 20} }

// confirm has porcupine look at the evidence for a break. Leaving whole grants
// out of a history never breaks it, so a break in the evidence is a real one.
func confirm(ctx context.Context, a Answer, m modelFunc, evidence []history.Op) Answer {
	if len(evidence) <= maxEvidence {
		definition, ops := m(history.History{Ops: evidence})
		if secondOpinion().Search(ctx, definition, ops) == Holds {
			return Answer{Status: Disputed}
		}
	}
	return a
}

// opsOf copies the operations of some holds.
func opsOf(l *holds.Lock, chosen ...*holds.Hold) []history.Op {
	var ops []history.Op
	for _, h := range chosen {
		if h.Acquire != holds.None {
			ops = append(ops, l.Ops[h.Acquire])
		}
		for _, i := range h.Later {
			ops = append(ops, l.Ops[i])
		}
	}
	return ops
}
