package holds

import (
	"slices"
	"strconv"
	"time"

	"github.com/locksim/locksim/history"
)

// An Access is a read that succeeded, or a write that was not rejected.
type Access struct {
	Op int
	// Turn is the same for the accesses of one holder of the lock: those of one
	// grant, or what stands for one where they name none. It counts from 1.
	Turn int
	// Base is, for a write, the read or accepted write of the same turn that it
	// builds on. It is None for a plain write.
	Base int
}

// IsAccess reports whether op is a read or a write of the resource.
func IsAccess(op *history.Op) bool { return op.Kind == history.Read || op.Kind == history.Write }

func (l *Lock) addAccess(i int) {
	op := &l.Ops[i]
	unansweredWrite := op.Kind == history.Write && op.Outcome == history.Unknown
	if op.Outcome == history.OK || unansweredWrite {
		l.Accesses = append(l.Accesses, Access{Op: i, Base: None})
	}
}

func (l *Lock) findBases() {
	l.Turns = l.findTurns()
	known := make([][]int, l.Turns+1)
	for n := range l.Accesses {
		a := &l.Accesses[n]
		op := &l.Ops[a.Op]
		if op.Kind == history.Write {
			a.Base = l.base(op, known[a.Turn])
		}
		if op.Outcome == history.OK {
			known[a.Turn] = append(known[a.Turn], a.Op)
		}
	}
}

// base picks the last of a turn's answers that had come when write was called.
// With coarse stamps a read of the write's own value can sort before the write,
// which does not build on it:
//
//	A1 read 0 at 0   A1 write 1 at 1   A1 read 1 at 1
//	=> data ok
func (l *Lock) base(write *history.Op, known []int) int {
	for _, i := range slices.Backward(known) {
		op := &l.Ops[i]
		readBack := op.Call == write.Call && op.Value == write.Value
		if op.Return <= write.Call && !readBack {
			return i
		}
	}
	return None
}

// AccessOf returns operation i, which must be one of Accesses.
func (l *Lock) AccessOf(i int) Access {
	n, _ := slices.BinarySearchFunc(l.Accesses, i, func(a Access, i int) int { return l.Compare(a.Op, i) })
	return l.Accesses[n]
}

// InTurn returns a copy of a's operation whose grant is its turn. In a part of a
// history, such copies build on each other as they do in the whole.
func (l *Lock) InTurn(a Access) history.Op {
	op := l.Ops[a.Op]
	op.Grant = strconv.Itoa(a.Turn)
	return op
}

// Reader returns the first read that saw a write's value, or None.
func (l *Lock) Reader(write int) int {
	for _, a := range l.Accesses {
		op := &l.Ops[a.Op]
		if op.Kind == history.Read && op.Value == l.Ops[write].Value && op.Return >= l.Ops[write].Call {
			return a.Op
		}
	}
	return None
}

// Landed is when an access was known to have taken effect: at its return or, if
// its outcome was unknown, when its value was first read. It may be history.Never.
func (l *Lock) Landed(i int) time.Duration {
	if l.Ops[i].Outcome == history.Unknown {
		read := l.Reader(i)
		if read != None {
			return l.Ops[read].Return
		}
	}
	return End(&l.Ops[i])
}
