package decide

import (
	"context"
	"slices"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/holds"
	"github.com/locksim/locksim/model"
)

// accesses is a lock's reads and writes, reduced.
type accesses struct {
	*holds.Lock
	kept []access
	// formChains says that each value has one write, and that each write can replace
	// either one known value or any value.
	formChains bool
}

// An access is a holds.Access with the latest time at which it took effect.
type access struct {
	holds.Access
	end time.Duration
}

// Data decides the data model.
func Data(ctx context.Context, b *Budget, l *holds.Lock) Answer {
	if !risksAnUpdate(l) {
		return checkInitialReads(l)
	}
	as := reduceAccesses(l)
	if !as.formChains {
		return as.search(ctx, b, as.cut())
	}
	a := as.followChains(ctx)
	if a.Status != Broken {
		return a
	}
	pieces := as.piecesAround(a)
	if pieces != nil && as.search(ctx, secondOpinion(), pieces).Status == Holds {
		return Answer{Status: Disputed}
	}
	return a
}

// risksAnUpdate reports whether the accesses put an update at stake: a write builds
// on something, or a read can have come after a write. If not, a pass would mean nothing:
//
//	A read 0   B write 1
//	=> data n/a
func risksAnUpdate(l *holds.Lock) bool {
	firstWrite, lastRead := history.Never, -history.Never
	for _, a := range l.Accesses {
		op := &l.Ops[a.Op]
		switch {
		case op.Kind == history.Read:
			lastRead = max(lastRead, op.Return)
		case a.Base != holds.None:
			return true
		default:
			firstWrite = min(firstWrite, op.Call)
		}
	}
	return firstWrite <= lastRead
}

// checkInitialReads decides accesses whose reads all come before their writes. They
// earn no pass, but a read of anything but zero is still a break:
//
//	A read 5
//	=> data broken
func checkInitialReads(l *holds.Lock) Answer {
	var answer Answer
	for _, a := range l.Accesses {
		op := &l.Ops[a.Op]
		if op.Kind == history.Read && op.Value != 0 {
			answer.keepEarliestBreak(impossible(op.Return, a.Op, holds.None))
		}
	}
	return answer
}

// A dataPiece is the accesses kept[start:end].
type dataPiece struct{ start, end int }

// cut splits the accesses at each accepted write that overlaps nothing, since the
// state after it is known. That write ends one piece and starts the next. A write
// that overlaps another will not do, as C's here, which B's may follow:
//
//	A1 write 1 at 0   B1 write 1 [1, 4]   C1 write 2 [2, 3]   D1 read 1 at 5
//	=> data ok
func (as *accesses) cut() []dataPiece {
	var pieces []dataPiece
	start, latestEnd := 0, -history.Never
	for n, a := range as.kept {
		op := &as.Ops[a.Op]
		alone := latestEnd < op.Call && n+1 < len(as.kept) && a.end < as.Ops[as.kept[n+1].Op].Call
		if n > start && alone && op.Kind == history.Write && op.Outcome == history.OK {
			pieces = append(pieces, dataPiece{start, n + 1})
			start = n
		}
		latestEnd = max(latestEnd, a.end)
	}
	return append(pieces, dataPiece{start, len(as.kept)})
}

// piecesAround returns the pieces in which the break a must show, or nil if they are
// too long for a second opinion.
func (as *accesses) piecesAround(a Answer) []dataPiece {
	involves := func(i int, k access) bool {
		// Only its readers show that an unknown write took effect.
		unknown := i != holds.None && as.Ops[i].Outcome == history.Unknown
		showsIt := unknown && as.Ops[i].Value == as.Ops[k.Op].Value
		return i == k.Op || showsIt
	}
	first, last := len(as.kept), 0
	for n, k := range as.kept {
		if involves(a.Op, k) || involves(a.Other, k) {
			first, last = min(first, n), n
		}
	}
	pieces := slices.DeleteFunc(as.cut(), func(p dataPiece) bool { return p.end <= first || p.start > last })
	if pieces[len(pieces)-1].end-pieces[0].start > maxEvidence {
		return nil
	}
	return pieces
}

// search has porcupine decide the pieces, and stops at the first break.
func (as *accesses) search(ctx context.Context, b *Budget, pieces []dataPiece) Answer {
	worst := Holds
	for _, p := range pieces {
		if b.Steps <= 0 || int64(p.end-p.start)*stateBytes*2 > b.Memory {
			worst = Undecided
			continue
		}
		m, steps := as.operations(p)
		status := b.Search(ctx, m, steps)
		if status == Broken {
			stuck := stuckAt(m, steps)
			return impossible(as.Ops[stuck].Return, stuck, holds.None)
		}
		worst = max(worst, status)
	}
	return Answer{Status: worst}
}

// operations builds one piece for porcupine. The model finds each write's base
// for itself, so the bases go in with the piece, and come out again afterwards.
func (as *accesses) operations(p dataPiece) (porcupine.Model, []porcupine.Operation) {
	piece := as.kept[p.start:p.end]
	ends := make(map[int]time.Duration, len(piece))
	var indices []int
	for _, a := range piece {
		ends[a.Op] = a.end
		indices = append(indices, a.Op)
		if a.Base != holds.None {
			indices = append(indices, a.Base)
		}
	}
	slices.Sort(indices)
	indices = slices.Compact(indices)
	ops := make([]history.Op, len(indices))
	for n, i := range indices {
		ops[n] = as.InTurn(as.AccessOf(i))
	}
	if p.start > 0 {
		// A copy that comes before all else has no base, so it can set the state.
		opening := as.InTurn(piece[0].Access)
		opening.Call, opening.Outcome = -history.Never, history.Unknown
		ops = append(ops, opening)
		delete(ends, piece[0].Op)
	}
	m, all := model.Data(history.History{Ops: ops})
	var steps []porcupine.Operation
	for _, step := range all {
		n := step.Output.(int)
		if n == len(indices) {
			_, state := m.Step(m.Init(), step.Input, step.Output)
			m.Init = func() any { return state }
			continue
		}
		end, inPiece := ends[indices[n]]
		if inPiece {
			step.Output, step.Return = indices[n], int64(end)
			steps = append(steps, step)
		}
	}
	return m, steps
}
