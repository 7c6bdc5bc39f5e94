package model

import (
	"fmt"

	"github.com/anishathalye/porcupine"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/holds"
)

// Data lets the protected resource lose no update. A read returns the current
// value. A write is a compare-and-set: it may replace only the value that its
// grant last read or wrote, or another write of that grant. A plain register
// would accept
//
//	A reads 0   B reads 0   B writes 1   A writes 2
//
// which is the lost update itself.
//
// Reads and writes that name no grant go by their client: a write builds on its
// client's last read, and on what that client has written since.
func Data(h history.History) (porcupine.Model, []porcupine.Operation) {
	var ops operations
	for _, l := range holds.New(h.Ops).Locks {
		for _, a := range l.Accesses {
			in := input{Op: &h.Ops[a.Op], lock: l.Name, turn: a.Turn}
			if a.Base != holds.None {
				in.base = &h.Ops[a.Base]
			}
			ops.add(a.Op, in, in.Call, holds.End(in.Op))
		}
	}
	return build(resource{}, describeCall), ops.numbered()
}

type resource struct {
	value int64
	// writer is the turn that wrote value.
	writer int
}

func (s resource) step(in *input) (resource, bool) {
	switch {
	case in.Kind == history.Read:
		return s, in.Value == s.value
	case in.base == nil || in.base.Value == s.value || in.turn == s.writer:
		return resource{in.Value, in.turn}, true
	}
	// An unknown write that does not fit here is one that never happened.
	return s, in.Outcome == history.Unknown
}

func (s resource) equal(other resource) bool { return s == other }

func (s resource) String() string { return fmt.Sprintf("value %d", s.value) }
