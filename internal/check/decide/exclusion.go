package decide

import (
	"cmp"
	"context"
	"slices"

	"github.com/locksim/locksim/internal/holds"
	"github.com/locksim/locksim/model"
)

// Exclusion sweeps the beliefs for the first overlap.
func Exclusion(ctx context.Context, l *holds.Lock) Answer {
	status := Nothing
	beliefs := make([]holds.Belief, 0, len(l.Holds))
	for n := range l.Holds {
		if l.Granted(&l.Holds[n]) {
			status = Holds
		}
		if b, ok := l.Belief(&l.Holds[n]); ok {
			beliefs = append(beliefs, b)
		}
	}
	slices.SortFunc(beliefs, func(a, b holds.Belief) int {
		return cmp.Or(cmp.Compare(a.From, b.From), cmp.Compare(a.To, b.To))
	})
	// The beliefs that last longest: of all, and of the exclusive ones.
	var all, exclusive *holds.Belief
	for n := range beliefs {
		b := &beliefs[n]
		shared := l.Ops[b.Hold.Acquire].Shared
		rival := all
		if shared {
			rival = exclusive
		}
		if rival != nil && rival.To > b.From {
			return confirm(ctx, clash(b.From, rival.Hold, b.Hold), model.Exclusion, opsOf(l, rival.Hold, b.Hold))
		}
		if all == nil || b.To > all.To {
			all = b
		}
		if !shared {
			exclusive = b
		}
	}
	return Answer{Status: status}
}
