package systematic

import (
	"cmp"
	"math"
	"slices"

	"github.com/locksim/locksim/internal/schedule"
)

// A queue orders placements so that a search which is cut short has tried the likeliest of every stratum. The next
// comes from the stratum for which its lowest rank, and the number that it has given, are together the least.
// A rank weighs as much as some doublings of the number, so each stratum gives one before any gives a second.
type queue struct {
	strata    []*stratum
	length    int
	doublings int
}

// Depth 1 is completed, so its ranks only hasten the likely. Few of the pairs are tried, so theirs decide which.
const (
	singleDoublings = 2
	pairDoublings   = 4
)

// A stratumKey is the kinds of a placement's last two faults, and whether a near miss lies between them.
type stratumKey struct {
	before, kind schedule.Kind
	nearMiss     bool
}

// programs is the key of the cases with no fault. However few the kinds, it gives only about one case in programShare.
var programs = stratumKey{}

const programShare = 6

type stratum struct {
	key    stratumKey
	items  []placement
	sorted bool // the next is last
	taken  int
}

func (q *queue) push(key stratumKey, p placement) {
	i := slices.IndexFunc(q.strata, func(s *stratum) bool { return s.key == key })
	if i < 0 {
		i, q.strata = len(q.strata), append(q.strata, &stratum{key: key})
	}
	s := q.strata[i]
	s.items, s.sorted = append(s.items, p), false
	q.length++
}

// pop takes the next placement from a queue that is not empty.
func (q *queue) pop() placement {
	var best *stratum
	least := math.Inf(1)
	for _, s := range q.strata {
		if len(s.items) == 0 {
			continue
		}
		cost := math.Ldexp(float64(s.taken), q.doublings*int(s.next().rank))
		if s.key == programs {
			cost = float64(s.taken+1) * max(1, programShare/float64(len(q.strata)))
		}
		if cost < least {
			best, least = s, cost
		}
	}
	p := best.next()
	best.items = best.items[:len(best.items)-1]
	best.taken++
	q.length--
	return p
}

func (s *stratum) next() placement {
	if !s.sorted {
		slices.SortStableFunc(s.items, func(a, b placement) int { return cmp.Or(cmp.Compare(b.rank, a.rank), cmp.Compare(b.lot, a.lot)) })
		s.sorted = true
	}
	return s.items[len(s.items)-1]
}
