package holds

import (
	"slices"

	"github.com/locksim/locksim/history"
)

// turns gives each access its Turn. A grant's accesses are one turn, and those with
// no grant are placed by what their client did before.
//
// A write joins its client's last turn, if that has a grant or a read:
//
//	A read 0   B read 0   B write 1   A write 2
//	=> data broken
//
// A read that no write builds on yet joins the grant of the next write:
//
//	A read 0   B read 0   B1 write 1   A1 write 2
//	=> data broken
//
// A read begins a new turn. A write may replace any other of its own turn, so one
// long turn would excuse the late write of 1 that wipes out B's update:
//
//	A read 0   A write 1 unknown   B read 0   B write 2   A read 2   A write 3   B read 1
//	=> data broken
//
// But a read of a value that the last turn knew is a retry within that turn:
//
//	A read 0   A write 1 unknown   A read 0   A write 2   B read 1
//	=> data ok
type turns struct {
	*Lock
	count   int
	byGrant map[string]int
	// byClient has the positions in Accesses of what each client has done so far.
	byClient map[string][]int
	// known holds the values that each turn has read or written.
	known map[turnValue]bool
	// blind marks the turns of writes that have no grant and follow no read.
	blind map[int]bool
}

type turnValue struct {
	turn  int
	value int64
}

// findTurns returns the number of turns.
func (l *Lock) findTurns() int {
	t := turns{Lock: l, byGrant: make(map[string]int, len(l.Accesses)/2)}
	for n := range l.Accesses {
		grant := l.Ops[l.Accesses[n].Op].Grant
		if grant != "" {
			l.Accesses[n].Turn = t.ofGrant(grant)
		}
	}
	if slices.ContainsFunc(l.Accesses, func(a Access) bool { return a.Turn == 0 }) {
		t.placeByClient()
	}
	return t.count
}

func (t *turns) begin() int {
	t.count++
	return t.count
}

func (t *turns) ofGrant(grant string) int {
	turn := t.byGrant[grant]
	if turn == 0 {
		turn = t.begin()
		t.byGrant[grant] = turn
	}
	return turn
}

func (t *turns) placeByClient() {
	t.byClient, t.known = map[string][]int{}, make(map[turnValue]bool, len(t.Accesses))
	t.blind = map[int]bool{}
	// claimed marks the reads that a write has followed.
	claimed := make([]bool, len(t.Accesses))
	for n := range t.Accesses {
		a := &t.Accesses[n]
		op := &t.Ops[a.Op]
		last := t.last(op)
		switch {
		case op.Grant == "":
			a.Turn = t.place(op, last)
		case op.Kind == history.Write && last != None && !claimed[last] && t.isReadWithNoGrant(last):
			t.Accesses[last].Turn = a.Turn
			t.known[turnValue{a.Turn, t.Ops[t.Accesses[last].Op].Value}] = true
		}
		if op.Kind == history.Write && last != None {
			claimed[last] = true
		}
		t.known[turnValue{a.Turn, op.Value}] = true
		t.byClient[op.Client] = append(t.byClient[op.Client], n)
	}
}

func (t *turns) isReadWithNoGrant(n int) bool {
	op := &t.Ops[t.Accesses[n].Op]
	return op.Kind == history.Read && op.Grant == ""
}

// place returns the turn of op, which has no grant and follows the access at last.
func (t *turns) place(op *history.Op, last int) int {
	if last != None {
		turn := t.Accesses[last].Turn
		continues := op.Kind == history.Write || t.known[turnValue{turn, op.Value}]
		if continues && !t.blind[turn] {
			return turn
		}
	}
	turn := t.begin()
	if op.Kind == history.Write {
		t.blind[turn] = true
	}
	return turn
}

// last returns the position of the client's last write, or last read that had
// been answered, when op was called. It is None if there is none, or if a read
// and a write took no time at one stamp, so that either may have come first:
//
//	A write 1 at 1   B write 2 at 1   A read 2 at 1   C read 2 at 2
//	=> data ok
func (t *turns) last(op *history.Op) int {
	for _, n := range slices.Backward(t.byClient[op.Client]) {
		before := &t.Ops[t.Accesses[n].Op]
		switch {
		case before.Kind == history.Write:
			return n
		case op.Kind == history.Write && before.Call == op.Return:
			return None
		case before.Return <= op.Call:
			return n
		}
	}
	return None
}
