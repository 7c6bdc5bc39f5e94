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
	// direct says that each value has one write, and each write one value that it
	// can replace, or any.
	direct bool
}

// An access is a holds.Access with the latest time at which it took effect.
type access struct {
	holds.Access
	end time.Duration
}

// Data decides the data model.
func Data(ctx context.Context, b *Budget, l *holds.Lock) Answer {
	if !testsData(l) {
		return firstValues(l)
	}
	as := reduceAccesses(l)
	if !as.direct {
		return as.search(ctx, b, as.cut())
	}
	a := as.followChains(ctx)
	if a.Status != Broken {
		return a
	}
	if pieces := as.around(a); pieces != nil && as.search(ctx, secondOpinion(), pieces).Status == Holds {
		return Answer{Status: Disputed}
	}
	return a
}

// testsData reports whether the accesses put an update at stake: a write
// builds on something, or a read can have come after a write.
func testsData(l *holds.Lock) bool {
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

// firstValues decides accesses whose reads all come before their writes. They
// earn no pass, but a read of anything but zero is still a break.
func firstValues(l *holds.Lock) Answer {
	var answer Answer
	for _, a := range l.Accesses {
		op := &l.Ops[a.Op]
		if op.Kind == history.Read && op.Value != 0 {
			answer.earlier(impossible(op.Return, a.Op, holds.None))
		}
	}
	return answer
}

// A habit is how one turn used the resource.
type habit struct {
	writes, kept int
	// base is that of its first write, and mixed says that another has a different one.
	base  int
	mixed bool
	// loose says that its writes may have taken effect out of turn.
	loose bool
	// last is when its latest access was over, if it has begun.
	begun bool
	last  time.Duration
}

// reduceAccesses drops the unknown writes that nobody read, and ends the others
// at their first reader's return.
//
// A write may replace any write of its own turn, so an unread one can still be
// a stepping stone to the next. It is dropped only where that gains nothing.
func reduceAccesses(l *holds.Lock) *accesses {
	seen, unique := firstReads(l)
	habits := findHabits(l, seen)
	as := &accesses{Lock: l, kept: make([]access, 0, len(l.Accesses)), direct: unique}
	for _, a := range l.Accesses {
		op := &l.Ops[a.Op]
		end := holds.End(op)
		if op.Kind == history.Write {
			h := &habits[a.Turn]
			read, wasRead := seen[op.Value]
			if op.Outcome == history.Unknown && !wasRead && (!h.mixed || unique && !h.loose) {
				continue
			}
			if op.Outcome == history.Unknown && wasRead && unique {
				end = max(op.Call, read)
			}
			if h.loose && (h.mixed || h.kept > 1) {
				as.direct = false
			}
		}
		as.kept = append(as.kept, access{a, end})
	}
	return as
}

// firstReads returns when each value was first read, and whether every write has
// a value of its own. A value that a write builds on counts as read at no known
// time: where values repeat, an unknown write may have brought it back.
func firstReads(l *holds.Lock) (map[int64]time.Duration, bool) {
	seen := make(map[int64]time.Duration, len(l.Accesses)/2)
	note := func(value int64, at time.Duration) {
		if first, ok := seen[value]; !ok || at < first {
			seen[value] = at
		}
	}
	written := append(make([]int64, 0, len(l.Accesses)/2+1), 0)
	for _, a := range l.Accesses {
		op := &l.Ops[a.Op]
		if op.Kind == history.Write {
			written = append(written, op.Value)
		} else {
			note(op.Value, op.Return)
		}
		if a.Base != holds.None && l.Ops[a.Base].Kind == history.Write {
			note(l.Ops[a.Base].Value, history.Never)
		}
	}
	slices.Sort(written)
	return seen, len(slices.Compact(written)) == len(written)
}

// findHabits returns the habit of each turn.
func findHabits(l *holds.Lock, seen map[int64]time.Duration) []habit {
	habits := make([]habit, l.Turns+1)
	for _, a := range l.Accesses {
		op, h := &l.Ops[a.Op], &habits[a.Turn]
		h.loose = h.loose || h.begun && op.Call <= h.last
		h.begun, h.last = true, op.Return
		if op.Outcome == history.Unknown {
			h.last = op.Call
		}
		if op.Kind == history.Write {
			if h.writes++; h.writes == 1 {
				h.base = a.Base
			}
			_, wasRead := seen[op.Value]
			if wasRead || op.Outcome == history.OK {
				h.kept++
			}
			h.mixed = h.mixed || a.Base != h.base
			h.loose = h.loose || op.Outcome == history.Unknown && (wasRead || a.Base == holds.None)
		}
	}
	return habits
}

// cut splits the accesses at each accepted write that overlaps nothing, since
// the state after it is known. That write ends one piece and starts the next.
// A piece is given by its bounds in kept.
func (as *accesses) cut() [][2]int {
	var pieces [][2]int
	start, reach := 0, -history.Never
	for n, a := range as.kept {
		op := &as.Ops[a.Op]
		alone := reach < op.Call && n+1 < len(as.kept) && a.end < as.Ops[as.kept[n+1].Op].Call
		if n > start && alone && op.Kind == history.Write && op.Outcome == history.OK {
			pieces, start = append(pieces, [2]int{start, n + 1}), n
		}
		reach = max(reach, a.end)
	}
	return append(pieces, [2]int{start, len(as.kept)})
}

// around returns the pieces in which the break a must show, or nil if they are
// too long for a second opinion.
func (as *accesses) around(a Answer) [][2]int {
	first, last := len(as.kept), 0
	// Only its readers show that an unknown write took effect.
	involves := func(i int, k access) bool {
		return i == k.Op || i != holds.None && as.Ops[i].Outcome == history.Unknown && as.Ops[i].Value == as.Ops[k.Op].Value
	}
	for n, k := range as.kept {
		if involves(a.Op, k) || involves(a.Other, k) {
			first, last = min(first, n), n
		}
	}
	pieces := slices.DeleteFunc(as.cut(), func(p [2]int) bool { return p[1] <= first || p[0] > last })
	if pieces[len(pieces)-1][1]-pieces[0][0] > maxEvidence {
		return nil
	}
	return pieces
}

func (as *accesses) search(ctx context.Context, b *Budget, pieces [][2]int) Answer {
	status := Holds
	for _, p := range pieces {
		if b.Steps <= 0 || int64(p[1]-p[0])*stateBytes*2 > b.Memory {
			status = Undecided
			continue
		}
		m, steps := as.operations(p)
		s := b.Search(ctx, m, steps)
		if s == Broken {
			stuck := stuckAt(m, steps)
			return impossible(as.Ops[stuck].Return, stuck, holds.None)
		}
		status = max(status, s)
	}
	return Answer{Status: status}
}

// operations builds one piece for porcupine. The model finds each write's base
// for itself, so the bases go in with the piece, and come out again afterwards.
func (as *accesses) operations(p [2]int) (porcupine.Model, []porcupine.Operation) {
	piece := as.kept[p[0]:p[1]]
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
	if p[0] > 0 {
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
