package model

import (
	"fmt"

	"github.com/anishathalye/porcupine"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/holds"
)

// Token wants an order of the successful exclusive grants in which their
// fencing tokens strictly rise.
func Token(h history.History) (porcupine.Model, []porcupine.Operation) {
	var ops operations
	for _, l := range holds.New(h.Ops).Locks {
		for n := range l.Holds {
			if hold := &l.Holds[n]; l.Token(hold) != 0 {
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
