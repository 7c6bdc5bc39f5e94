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
// is enough that no grant in it returned before an earlier one was called.
func Token(ctx context.Context, l *holds.Lock) Answer {
	type grant struct {
		hold      *holds.Hold
		token     int64
		call, ret time.Duration
	}
	grants := make([]grant, 0, len(l.Holds))
	for n := range l.Holds {
		if h := &l.Holds[n]; l.Token(h) != 0 {
			grants = append(grants, grant{h, l.Token(h), l.Ops[h.Acquire].Call, l.Ops[h.Acquire].Return})
		}
	}
	if len(grants) == 0 {
		return Answer{}
	}
	slices.SortFunc(grants, func(a, b grant) int { return cmp.Or(cmp.Compare(a.token, b.token), cmp.Compare(a.ret, b.ret)) })
	answer := Answer{Status: Holds}
	found := func(first, second *grant) {
		if answer.Status != Broken || second.ret < answer.At {
			answer = clash(second.ret, first.hold, second.hold)
		}
	}
	// soonest is the first to return among the grants with higher tokens.
	soonest := &grants[len(grants)-1]
	for n := len(grants) - 2; n >= 0; n-- {
		g := &grants[n]
		if next := &grants[n+1]; next.token == g.token {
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
