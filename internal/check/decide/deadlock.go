package decide

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/holds"
)

// A Wait is a time for which a client held one lock, and asked for another.
type Wait struct {
	holds.Span
	// Held is the acquire of the hold. Asked and LastAsked are the first and the last acquire of the other lock.
	Held, Asked, LastAsked int
}

// pollGap is the longest time between two tries for a lock that still counts as one wait.
const pollGap = 2 * time.Second

// cycleLimit is how long a cycle of waits may last, for the hold that an acquire made.
func cycleLimit(acquire *history.Op) time.Duration {
	return cmp.Or(holds.TTL(acquire)/2, 10*time.Second)
}

// Deadlocks finds, by the name of a lock in it, the first cycle of clients in which each held a lock and waited for the
// next one's. Like Handover, it reads only the locks that have a probe.
//
//	A1 acquire at 0 ttl 30 lock x   B1 acquire at 0 ttl 30 lock y   A2 acquire [1, 20] no lock y   B2 acquire [1, 20] no lock x   P probe at 40 lock x   P probe at 40 lock y
//	=> progress broken: A holds "x" and waits for "y"; B holds "y" and waits for "x"
//
// Clients may run into one another and give way, so a cycle must last for more than half a TTL:
//
//	A1 acquire at 0 ttl 30 lock x   B1 acquire at 0 ttl 30 lock y   A2 acquire [1, 5] no lock y   B2 acquire [1, 20] no lock x   P probe at 40 lock x   P probe at 40 lock y
//	=> progress ok
//
// A wait for a holder that itself waits for nothing is no cycle, however long it is:
//
//	A1 acquire at 0 ttl 30 lock x   B1 acquire at 0 ttl 30 lock y   A2 acquire [1, 29] no lock y   P probe at 40 lock x   P probe at 40 lock y
//	=> progress ok
func Deadlocks(l *holds.Index) map[string]Answer {
	probed := slices.DeleteFunc(slices.Clone(l.Locks), func(lock *holds.Lock) bool {
		return len(lock.Probes) == 0 || lock.IsSemaphore()
	})
	if len(probed) < 2 {
		return nil
	}
	g := newWaitGraph(l, probed)
	answers := map[string]Answer{}
	for _, lock := range probed {
		for n := range g.byHeld[lock.Name] {
			first := &g.byHeld[lock.Name][n]
			a := g.findCycle([]Wait{first.Wait}, first.Span, map[*edge]bool{first: true})
			if a.Status == Broken {
				answers[lock.Name] = a
				break
			}
		}
	}
	return answers
}

// A waitGraph has the waits that are long enough to be part of a deadlock.
type waitGraph struct {
	*holds.Index
	// byHeld has them by the lock that their client held, in the order of their starts.
	byHeld map[string][]edge
}

type edge struct {
	Wait
	// latestEnd is the latest end among this wait and those before it in byHeld.
	latestEnd time.Duration
}

func newWaitGraph(l *holds.Index, locks []*holds.Lock) waitGraph {
	acquires := map[string][]int{} // by client, sorted by call
	for _, i := range l.Order {
		op := &l.Ops[i]
		if op.Kind == history.Acquire {
			acquires[op.Client] = append(acquires[op.Client], i)
		}
	}
	g := waitGraph{l, map[string][]edge{}}
	for _, lock := range locks {
		var waits []Wait
		for n := range lock.Holds {
			h := &lock.Holds[n]
			if lock.Granted(h) {
				waits = append(waits, longWaits(lock, h, acquires[l.Ops[h.Acquire].Client])...)
			}
		}
		slices.SortStableFunc(waits, func(a, b Wait) int { return a.Compare(b.Span) })
		latestEnd := -history.Never
		for _, w := range waits {
			latestEnd = max(latestEnd, w.To)
			g.byHeld[lock.Name] = append(g.byHeld[lock.Name], edge{w, latestEnd})
		}
	}
	return g
}

// longWaits returns the waits of h's client, whose acquires are given, while h was live. A client that polls makes one wait of many calls:
//
//	A1 acquire at 0 ttl 6 lock x   B1 acquire at 0 ttl 6 lock y   A2 acquire at 1 no lock y   A3 acquire at 3 no lock y   A4 acquire at 5 no lock y   B2 acquire [1, 20] no lock x   P probe at 40 lock x   P probe at 40 lock y
//	=> progress broken
func longWaits(l *holds.Lock, h *holds.Hold, acquires []int) (waits []Wait) {
	held := &l.Ops[h.Acquire]
	belief, _ := l.Belief(h)
	first := sort.Search(len(acquires), func(n int) bool { return l.Ops[acquires[n]].Call >= belief.From })
	latest := map[string]int{} // the position in waits of the last for each lock
	for _, i := range acquires[first:] {
		op := &l.Ops[i]
		if op.Call >= belief.To {
			break
		}
		n, asked := latest[op.Lock]
		switch {
		case op.Lock == l.Name:
		case asked && l.Ops[waits[n].LastAsked].Outcome != history.OK && op.Call-pollGap <= waits[n].To:
			waits[n].LastAsked, waits[n].To = i, max(waits[n].To, op.Return)
		default:
			latest[op.Lock] = len(waits)
			waits = append(waits, Wait{holds.Span{From: op.Call, To: op.Return}, h.Acquire, i, i})
		}
	}
	if len(waits) == 0 {
		return nil
	}
	end := min(belief.To, l.Life(h).End.At, l.CrashDuring(held), l.End)
	for n := range waits {
		waits[n].To = min(waits[n].To, end)
	}
	return slices.DeleteFunc(waits, func(w Wait) bool { return w.To-w.From <= cycleLimit(held) })
}

// findCycle extends a chain of waits, which have the time common in common, until it closes. It tries no wait that is in seen.
func (g waitGraph) findCycle(chain []Wait, common holds.Span, seen map[*edge]bool) Answer {
	last := chain[len(chain)-1]
	asked := &g.Ops[last.Asked]
	if asked.Lock == g.Ops[chain[0].Held].Lock && g.blocks(chain[0], last) {
		return g.deadlock(chain, common)
	}
	edges := g.byHeld[asked.Lock]
	n := sort.Search(len(edges), func(n int) bool { return edges[n].latestEnd > common.From })
	for ; n < len(edges) && edges[n].From < common.To; n++ {
		next := &edges[n]
		shared := holds.Span{From: max(common.From, next.From), To: min(common.To, next.To)}
		if seen[next] || !g.blocks(next.Wait, last) || shared.To-shared.From <= cycleLimit(&g.Ops[next.Held]) {
			continue
		}
		seen[next] = true
		a := g.findCycle(append(chain, next.Wait), shared, seen)
		if a.Status == Broken {
			return a
		}
	}
	return Answer{}
}

// blocks reports whether the hold of one wait stands in the way of another, which is for the same lock.
func (g waitGraph) blocks(holder, waiter Wait) bool {
	held, asked := &g.Ops[holder.Held], &g.Ops[waiter.Asked]
	bothShared := held.Shared && asked.Shared
	return held.Client != asked.Client && !bothShared
}

// deadlock is a break if a cycle lasted too long with no fault to keep a client from giving way:
//
//	A1 acquire at 0 ttl 30 lock x   B1 acquire at 0 ttl 30 lock y   A2 acquire [1, 20] no lock y   B2 acquire [1, 20] no lock x   A pause [2, 20]   P probe at 40 lock x   P probe at 40 lock y
//	=> progress ok
func (g waitGraph) deadlock(cycle []Wait, common holds.Span) Answer {
	var limit time.Duration
	nodes := []string{""}
	for _, w := range cycle {
		limit, nodes = max(limit, cycleLimit(&g.Ops[w.Held])), append(nodes, holds.Node(&g.Ops[w.Held]))
	}
	disrupted := []holds.Span{{From: -history.Never, To: common.From}}
	for _, i := range g.Faults {
		f := &g.Ops[i]
		if holds.Disrupts(f) && slices.Contains(nodes, holds.Node(f)) && f.Call < common.To {
			disrupted = append(disrupted, holds.Span{From: f.Call, To: later(f.Return, Settle)})
		}
	}
	for _, s := range gaps(disrupted, common.To) {
		if s.To-s.From > limit {
			closing := slices.MaxFunc(cycle, func(a, b Wait) int { return cmp.Compare(a.From, b.From) })
			a := tooLong(closing.Asked, s, limit)
			a.Cycle = slices.Clone(cycle)
			return a
		}
	}
	return Answer{}
}
