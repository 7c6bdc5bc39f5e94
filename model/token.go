package model

import (
	"fmt"

	"github.com/anishathalye/porcupine"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/holds"
)

// Token wants an order of the successful exclusive grants in which their
// fencing tokens strictly rise. Acquires that overlap may come in either order,
// whichever of them was answered first:
//
//	A acquire [0, 5] token 2 until 7   B acquire [1, 6] token 1 until 3
//	=> token ok
//
// Two grants with one token are a break, since the resource cannot tell them apart:
//
//	A acquire at 0 token 1 until 5   B acquire at 6 token 1 until 11
//	=> token broken
func Token(h history.History) (porcupine.Model, []porcupine.Operation) {
	var ops operations
	for _, l := range holds.New(h.Ops).Locks {
		for n := range l.Holds {
			hold := &l.Holds[n]
			if l.Token(hold) != 0 {
				op := &h.Ops[hold.Acquire]
				ops.add(hold.Acquire, input{Op: op, lock: l.Name}, op.Call, op.Return)
			}
		}
	}
	return build(lastToken(0), describeCall), ops.numbered()
}

// lastToken is zero before the first grant.
type lastToken int64

func (s lastToken) step(in *input) (lastToken, bool) {
	if in.Kind != history.Acquire || in.later || in.Shared || in.Outcome != history.OK || in.Token == 0 {
		return s, true
	}
	return lastToken(in.Token), s == 0 || in.Token > int64(s)
}

func (s lastToken) equal(other lastToken) bool { return s == other }

func (s lastToken) String() string {
	if s == 0 {
		return "no token yet"
	}
	return fmt.Sprintf("last token %d", int64(s))
}
