package decide

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/locksim/locksim/internal/holds"
	"github.com/locksim/locksim/model"
)

// Token checks the tokens alone. They allow only one order of the grants, so it
// is enough that no grant in it returned before an earlier one was called. To
// compare only neighbours in that order is not enough, since a slow call between
// two others overlaps both:
//
//	C acquire at 1 token 3 until 9   B acquire [0, 5] token 2 until 9   A acquire at 3 token 1 until 9
//	=> token broken
func Token(ctx context.Context, l *holds.Lock) Answer {
	type grant struct {
		hold      *holds.Hold
		token     int64
		call, ret time.Duration
	}
	grants := make([]grant, 0, len(l.Holds))
	for n := range l.Holds {
		h := &l.Holds[n]
		if l.Token(h) != 0 {
			grants = append(grants, grant{h, l.Token(h), l.Ops[h.Acquire].Call, l.Ops[h.Acquire].Return})
		}
	}
	if len(grants) == 0 {
		return Answer{}
	}
	slices.SortFunc(grants, func(a, b grant) int { return cmp.Or(cmp.Compare(a.token, b.token), cmp.Compare(a.ret, b.ret)) })
	answer := Answer{Status: Holds}
	found := func(first, second *grant) {
		answer.keepEarliestBreak(conflict(second.ret, first.hold, second.hold))
	}
	// soonest is the first to return among the grants with higher tokens.
	soonest := &grants[len(grants)-1]
	for n := len(grants) - 2; n >= 0; n-- {
		g, next := &grants[n], &grants[n+1]
		if next.token == g.token {
			found(g, next)
		}
		if soonest.ret < g.call {
			found(soonest, g)
		}
		if g.ret < soonest.ret {
			soonest = g
		}
	}
	if answer.Status != Broken {
		return answer
	}
	return confirm(ctx, answer, model.Token, opsOf(l, answer.First, answer.Second))
}
