package ledger

import (
	"slices"
	"time"

	"github.com/locksim/locksim/history"
)

// An Access is a read that succeeded, or a write that was not rejected.
type Access struct {
	Op int
	// Base is, for a write, the read or accepted write of the same grant that it
	// builds on. It is None for a plain write.
	Base int
}

func (l *Lock) addAccess(i int) {
	op := &l.Ops[i]
	if op.Outcome == history.OK || op.Kind == history.Write && op.Outcome == history.Unknown {
		l.Accesses = append(l.Accesses, Access{Op: i, Base: None})
	}
}

func (l *Lock) findBases() {
	if len(l.Accesses) == 0 {
		return
	}
	known := make(map[string][]int, len(l.Accesses)/2)
	for n := range l.Accesses {
		a := &l.Accesses[n]
		op := &l.Ops[a.Op]
		if op.Grant == "" {
			continue
		}
		if op.Kind == history.Write {
			a.Base = l.base(op, known[op.Grant])
		}
		if op.Outcome == history.OK {
			known[op.Grant] = append(known[op.Grant], a.Op)
		}
	}
}

// base picks the last of a grant's answers that had come when write was called.
func (l *Lock) base(write *history.Op, known []int) int {
	for _, i := range slices.Backward(known) {
		op := &l.Ops[i]
		// With coarse stamps, a read of the write's own value can sort before it.
		readBack := op.Call == write.Call && op.Value == write.Value
		if op.Return <= write.Call && !readBack {
			return i
		}
	}
	return None
}

// Reader returns the first read that saw a write's value, or None.
func (l *Lock) Reader(write int) int {
	for _, a := range l.Accesses {
		if op := &l.Ops[a.Op]; op.Kind == history.Read && op.Value == l.Ops[write].Value && op.Return >= l.Ops[write].Call {
			return a.Op
		}
	}
	return None
}

// Landed is when an access was known to have taken effect: at its return or, if
// its outcome was unknown, when its value was first read. It may be history.Never.
func (l *Lock) Landed(i int) time.Duration {
	if l.Ops[i].Outcome == history.Unknown {
		if r := l.Reader(i); r != None {
			return l.Ops[r].Return
		}
	}
	return End(&l.Ops[i])
}
