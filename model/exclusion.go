package model

import (
	"cmp"
	"slices"
	"strings"

	"github.com/anishathalye/porcupine"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/holds"
)

// Exclusion allows two clients to believe at once that they hold the lock only
// if both holds are shared. Belief starts when a successful acquire returns. It
// ends when the outermost release is called, whatever its outcome, or at a stop.
// The end of a lease does not end a belief, since a paused client does not see it:
//
//	A acquire at 0 until 30   B acquire at 40 until 70
//	=> exclusion broken, lease ok
//
// A semaphore allows as many beliefs at once as it has permits.
func Exclusion(h history.History) (porcupine.Model, []porcupine.Operation) {
	var ops operations
	for _, l := range holds.New(h.Ops).Locks {
		for n := range l.Holds {
			b, ok := l.Belief(&l.Holds[n])
			if !ok {
				continue
			}
			ops.add(b.Hold.Acquire, input{Op: &h.Ops[b.Hold.Acquire], lock: l.Name}, b.From, b.From)
			if b.End != holds.None {
				ops.add(b.End, input{Op: &h.Ops[b.End], lock: l.Name, later: true}, b.To, b.To)
			}
		}
	}
	return build(believers{}, describeBelief), ops.numbered()
}

// believers holds the acquires that are believed in, sorted by grant.
type believers []*history.Op

func (s believers) step(in *input) (believers, bool) {
	at, found := slices.BinarySearchFunc(s, in.Grant, func(op *history.Op, grant string) int {
		return cmp.Compare(op.Grant, grant)
	})
	if in.later {
		if !found {
			return nil, false
		}
		return slices.Concat(s[:at], s[at+1:]), true
	}
	allShared := len(s) > 0 && in.Shared && s[0].Shared
	if len(s) >= permits(in.Op) && !allShared {
		return nil, false
	}
	return slices.Concat(s[:at], believers{in.Op}, s[at:]), true
}

func (s believers) equal(other believers) bool { return slices.Equal(s, other) }

func (s believers) String() string {
	names := make([]string, len(s))
	for i, op := range s {
		names[i] = op.Client
	}
	return "believed held by " + cmp.Or(strings.Join(names, ", "), "nobody")
}

func describeBelief(in *input) string {
	if in.later {
		return in.Client + " stops believing"
	}
	return in.Client + " starts believing"
}
