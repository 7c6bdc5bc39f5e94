package decide

import (
	"context"

	"github.com/anishathalye/porcupine"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/holds"
)

// A modeller is one of package model's functions.
type modeller func(history.History) (porcupine.Model, []porcupine.Operation)

// A path is a state together with the steps that led to it.
type path struct {
	state  any
	before *path
	op     int
	length int
}

// stateBytes is a generous figure for what porcupine keeps of one state, apart
// from its set of operations and the holders in it.
const stateBytes = 400

// search runs porcupine on one lock's operations within the budget. For a break
// it also returns the Output of the operation at which the longest order stuck.
func (b *Budget) search(ctx context.Context, m porcupine.Model, ops []porcupine.Operation) (Status, int) {
	// porcupine keeps at most one state, and one bit set, for each accepted step.
	states := b.Memory / int64(stateBytes+len(ops)/8+24*min(len(ops), 64))
	start := &path{state: m.Init()}
	longest, spent, turn := start, false, 0
	ok := porcupine.CheckOperations(porcupine.Model{
		Init:  func() any { return start },
		Equal: func(x, y any) bool { return b.spend() && m.Equal(x.(*path).state, y.(*path).state) },
		Step: func(s, in, out any) (bool, any) {
			// Once every step is refused, porcupine unwinds and returns at once.
			if spent = spent || states <= 0 || !b.spend() || stopped(ctx, turn); spent {
				return false, s
			}
			turn++
			before := s.(*path)
			ok, state := m.Step(before.state, in, out)
			if !ok {
				return false, s
			}
			states--
			next := &path{state, before, out.(int), before.length + 1}
			if next.length > longest.length {
				longest = next
			}
			return true, next
		},
	}, ops)
	switch {
	case ok:
		return Holds, holds.None
	case spent:
		return Undecided, holds.None
	}
	return Broken, stuckAt(longest, ops)
}

func (b *Budget) spend() bool {
	b.Steps--
	return b.Steps >= 0
}

// stuckAt finds the first operation to return among those that p left out.
func stuckAt(p *path, ops []porcupine.Operation) int {
	done := map[int]bool{}
	for ; p.before != nil; p = p.before {
		done[p.op] = true
	}
	stuck := &ops[len(ops)-1]
	for i := range ops {
		if op := &ops[i]; !done[op.Output.(int)] && (done[stuck.Output.(int)] || op.Return < stuck.Return) {
			stuck = op
		}
	}
	return stuck.Output.(int)
}

// maxEvidence is the most operations that go to porcupine for a second opinion.
const maxEvidence = 400

// secondOpinion is the budget for one. It is apart from the caller's, which a
// break that is already known should not use up.
func secondOpinion() *Budget { return &Budget{Steps: 4 * maxEvidence, Memory: 16 << 20} }

// confirm has porcupine look at the evidence for a break. Leaving whole grants
// out of a history never breaks it, so a break in the evidence is a real one.
func confirm(ctx context.Context, a Answer, m modeller, evidence []history.Op) Answer {
	if len(evidence) <= maxEvidence {
		model, ops := m(history.History{Ops: evidence})
		if status, _ := secondOpinion().search(ctx, model, ops); status == Holds {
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
