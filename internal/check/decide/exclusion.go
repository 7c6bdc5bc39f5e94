package decide

import (
	"context"

	"github.com/locksim/locksim/internal/holds"
	"github.com/locksim/locksim/model"
)

// Exclusion decides the exclusion model. The break is the first overlap of two beliefs.
func Exclusion(ctx context.Context, l *holds.Lock) Answer {
	for o := range l.Overlaps() {
		a := conflict(o.From, o.First, o.Second)
		a.Others = o.Others
		return confirm(ctx, a, model.Exclusion, append(opsOf(l, o.First, o.Second), opsOf(l, o.Others...)...))
	}
	if l.Untried() {
		return Answer{Status: Nothing}
	}
	for n := range l.Holds {
		if l.Granted(&l.Holds[n]) {
			return Answer{Status: Holds}
		}
	}
	return Answer{Status: Nothing}
}
