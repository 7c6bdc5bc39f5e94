package decide

import (
	"cmp"
	"slices"
	"time"

	"github.com/locksim/locksim/internal/holds"
)

// permits follows how many of a lock's permits are taken, by spans that come in the order of their starts.
// A copy keeps its state whatever is done to the original.
type permits struct {
	count int
	// ends has the end of each span that was not over when the last began.
	ends []time.Duration
}

// take gives s a permit, which must be free at its start. It returns the part of s in which no other is, and that may be empty.
func (p *permits) take(s span) span {
	if p.count == 1 || s.isEmpty() {
		return s
	}
	over := func(end time.Duration) bool { return end <= s.from }
	p.ends = append(slices.DeleteFunc(slices.Clone(p.ends), over), s.to)
	if len(p.ends) < p.count {
		return span{}
	}
	return span{s.from, slices.Min(p.ends)}
}

// noPermit is the break in which holders left no permit for another hold.
func noPermit(l *holds.Lock, at time.Duration, holders []*holds.Hold, extra *holds.Hold) Answer {
	loser, others := l.LikeliestLoser(holders, at)
	a := conflict(at, loser, extra)
	a.Others = others
	return a
}

// blameHolders names the holds that had every permit when placement n needed one: those whose places end last.
func (ls *Leases) blameHolders(s *sweep, n int) Answer {
	placed := slices.DeleteFunc(slices.Clone(s.placements[:n]), func(p placement) bool { return p.placed.isEmpty() })
	slices.SortStableFunc(placed, func(a, b placement) int { return cmp.Compare(b.placed.to, a.placed.to) })
	var holders []*holds.Hold
	for _, p := range placed[:min(len(placed), ls.Permits)] {
		holders = append(holders, &ls.Holds[p.id])
	}
	return noPermit(ls.Lock, s.placements[n].latestStart, holders, &ls.Holds[s.placements[n].id])
}

// extraTenure finds the first grant of a semaphore that came while a tenure needed each permit. covering is in the order of its grants.
//
//	A acquire at 0 ttl 30 permits 2   B acquire at 1 ttl 30   C acquire at 31 ttl 30   A check at 45   B check at 45
//	=> notice broken: One of them had lost its permit
//
//	A acquire at 0 ttl 30 permits 2   B acquire at 1 ttl 30   C acquire at 31 ttl 30   A check at 32 no   B check at 45
//	=> notice ok
//
//	A acquire at 0 ttl 30 renewed permits 2   B acquire at 1 ttl 30 renewed   C acquire at 31 ttl 30   A release at 60 done   B release at 60 done
//	=> retention broken
func extraTenure(l *holds.Lock, covering, brief []*holds.Tenure) Answer {
	var full cover
	var extra *holds.Tenure
	taken := permits{count: l.Permits}
	for n, t := range covering {
		if full.end() > l.HeldBy(t.Hold) {
			extra, covering = t, covering[:n]
			break
		}
		s := taken.take(span{l.HeldBy(t.Hold), t.Until})
		if !s.isEmpty() {
			full = full.add(s)
		}
	}
	for _, t := range brief {
		acquire := &l.Ops[t.Hold.Acquire]
		isFirst := extra == nil || acquire.Return < l.HeldBy(extra.Hold)
		if isFirst && full.firstFree(max(acquire.Call, t.Until)) > acquire.Return {
			extra = t
		}
	}
	if extra == nil {
		return Answer{}
	}
	at := l.HeldBy(extra.Hold)
	var holders []*holds.Hold
	restsOn := map[*holds.Hold]int{}
	for _, t := range covering {
		if l.HeldBy(t.Hold) <= at && at < t.Until {
			holders, restsOn[t.Hold] = append(holders, t.Hold), t.Op
		}
	}
	a := noPermit(l, at, holders, extra.Hold)
	a.Other = restsOn[a.First]
	return a
}
