package model

import (
	"fmt"

	"github.com/anishathalye/porcupine"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/holds"
)

// Data lets the protected resource lose no update. A read returns the current
// value. A write is a compare-and-set: it may replace only the value that its
// grant last read or wrote. A plain register would accept the lost update itself:
//
//	A1 read 0   B1 read 0   B1 write 1   A1 write 2
//	=> data broken
//
// A write may also replace another write of its own grant. That is a request
// overtaken by its own retry, which no lock can prevent:
//
//	A1 read 0   A1 write 1 unknown   A1 write 2   B1 read 1
//	=> data ok
//
// A write of unknown outcome that fits nowhere is one that never happened:
//
//	A1 read 0   B1 read 0   B1 write 1   A1 write 2 unknown
//	=> data ok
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

// A resource is the state of the data that the lock protects.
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
	return s, in.Outcome == history.Unknown
}

func (s resource) equal(other resource) bool { return s == other }

func (s resource) String() string { return fmt.Sprintf("value %d", s.value) }
