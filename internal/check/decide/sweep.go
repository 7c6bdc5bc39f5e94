package decide

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/holds"
)

// A hold, to the sweep, is anything that needs the lock to itself for a while, unless
// it is shared. For the data model it is a chain of values, which holds the resource.
type hold struct {
	// id says what the hold stands for.
	id     int
	shared bool
	// token orders the holds that have one, in an ordered sweep.
	token int64
	// latestStart is the time by which the hold must have started.
	latestStart time.Duration
	endings     []ending
}

// An ending is one way for a hold to end: at earliestEnd or later, if it started by
// latestStart. If earliestEnd is after latestStart, the hold covers the time between
// them, and latestStart is the hold's own. Otherwise the hold can shrink to any one
// instant from earliestEnd to latestStart.
type ending struct {
	earliestEnd, latestStart time.Duration
	// expire is the expire that ends the hold, or holds.None.
	expire int
}

// earliestEnd is the earliest time at which h can be over.
func (h *hold) earliestEnd() time.Duration {
	earliest := history.Never
	for _, e := range h.endings {
		earliest = min(earliest, e.earliestEnd)
	}
	return earliest
}

func (h *hold) conflicts(other *hold) bool { return !h.shared || !other.shared }

// A sweep is interval scheduling by earliest deadline. It takes the holds in the
// order of their latest starts, and gives each the place that ends soonest.
//
// A hold that must cover some time covers no more than that: it starts as late, and
// ends as early, as it can. So A, though it asked first, leaves room for B:
//
//	A acquire [0, 10] until 30   B acquire at 2 until 8
//	=> lease ok
//
// A hold that can shrink to an instant takes the first free one in its window, which
// may lie before holds that are already placed. So A, though answered last, fits before B:
//
//	A acquire [0, 20] until 5   B acquire [0, 6] until 30
//	=> lease ok
//
// This greedy placing is optimal. Take any legal schedule, and give each hold in turn
// the sweep's place instead. If that place is an instant, it is in no other hold's way.
// If it is a span, then the holds placed so far, which take no more time than they did
// in the schedule, leave the hold no instant, so the schedule too has it cover the time
// from its latest start to an end that is no sooner. Either way the schedule stays
// legal, so the sweep fails only if there is no legal schedule.
type sweep struct {
	// ordered makes the holds with tokens follow one another in the order of their tokens.
	ordered    bool
	placements []placement
	// exclusive is the time that exclusive holds cover, and all is the time that any hold covers.
	// On a semaphore both are the time in which every permit is taken.
	exclusive, all cover
	permits        permits
	// lastTokenEnd is when the last hold with a token ended. The next, whose token is
	// higher, cannot take a free instant before it:
	//
	//	A acquire [0, 5] token 1 until 10   B acquire [0, 6] token 2 until 2
	//	=> token broken, lease ok
	lastTokenEnd time.Duration
}

// A placement is a hold in a sweep.
type placement struct {
	*hold
	// deadline is the hold's latestStart or, if that is sooner, that of deadlineFrom.
	deadline time.Duration
	// deadlineFrom is a hold with a higher token, which this one must precede, or nil.
	deadlineFrom *hold
	// placed is where the hold went.
	placed span
}

func newSweep(all []hold, ordered bool, permitCount int) *sweep {
	s := &sweep{
		ordered:      ordered,
		permits:      permits{count: permitCount},
		placements:   make([]placement, len(all)),
		exclusive:    make(cover, 0, len(all)),
		all:          make(cover, 0, len(all)),
		lastTokenEnd: -history.Never,
	}
	for n := range all {
		s.placements[n] = placement{hold: &all[n], deadline: all[n].latestStart}
	}
	if ordered {
		s.inheritDeadlines()
	}
	slices.SortFunc(s.placements, func(a, b placement) int {
		return cmp.Or(cmp.Compare(a.deadline, b.deadline), cmp.Compare(a.token, b.token), cmp.Compare(a.id, b.id))
	})
	return s
}

// inheritDeadlines makes each hold with a token start no later than any with a higher
// token must, so that the sweep meets them in the order of their tokens. Here B is
// answered last, and has to be placed first:
//
//	A acquire [0, 5] token 2 until 10   B acquire [0, 12] token 1 until 3
//	=> token ok
func (s *sweep) inheritDeadlines() {
	slices.SortFunc(s.placements, func(a, b placement) int { return cmp.Compare(a.token, b.token) })
	var soonest *hold
	for n := len(s.placements) - 1; n >= 0; n-- {
		p := &s.placements[n]
		switch {
		case p.token == 0:
		case soonest != nil && soonest.latestStart < p.latestStart:
			p.deadline, p.deadlineFrom = soonest.latestStart, soonest
		default:
			soonest = p.hold
		}
	}
}

// run places every hold, letting one expire end any number of them. If it fails, it
// returns the position of the placement that did not fit.
func (s *sweep) run(ctx context.Context) (Status, int) {
	for n := range s.placements {
		if canceled(ctx, n) {
			return Undecided, n
		}
		p := &s.placements[n]
		if !s.place(p, p.endings) {
			return Broken, n
		}
	}
	return Holds, 0
}

// place gives p whichever of endings fits and is over soonest. It reports false, and
// changes nothing, if none fits.
func (s *sweep) place(p *placement, endings []ending) bool {
	taken := s.all
	if p.shared {
		taken = s.exclusive
	}
	inTokenOrder := s.ordered && p.token != 0
	notBefore := -history.Never
	if inTokenOrder {
		notBefore = s.lastTokenEnd
	}
	fits := false
	for _, e := range endings {
		at := span{e.latestStart, e.earliestEnd}
		if at.isEmpty() {
			instant := taken.firstFree(max(e.earliestEnd, notBefore))
			at = span{instant, instant}
		} else if max(taken.end(), notBefore) > e.latestStart {
			continue
		}
		inTime := at.from <= min(e.latestStart, p.deadline)
		bestSoFar := !fits || at.to < p.placed.to
		if inTime && bestSoFar {
			p.placed, fits = at, true
		}
	}
	if !fits {
		return false
	}
	if inTokenOrder {
		s.lastTokenEnd = p.placed.to
	}
	full := s.permits.take(p.placed)
	if !full.isEmpty() {
		s.all = s.all.add(full)
		if !p.shared {
			s.exclusive = s.exclusive.add(full)
		}
	}
	return true
}

// rival returns the hold most plainly in the way of placement n, which failed, or nil.
func (s *sweep) rival(n int) *hold {
	failed := &s.placements[n]
	var rival *placement
	for m := range n {
		p := &s.placements[m]
		blocks := !p.placed.isEmpty() && p.placed.from <= failed.latestStart && p.conflicts(failed.hold)
		mustPrecede := s.ordered && p.token != 0 && failed.token != 0
		if !blocks && !mustPrecede {
			continue
		}
		if rival == nil || p.placed.to > rival.placed.to {
			rival = p
		}
	}
	if rival == nil {
		return nil
	}
	return rival.hold
}

// evidence returns holds that are enough to make placement n fail: its own, and every
// hold whose place reaches into the time that one of those could have used.
func (s *sweep) evidence(n int) []*hold {
	failed := &s.placements[n]
	evidence := []*hold{failed.hold}
	if len(failed.endings) == 0 {
		return evidence
	}
	if failed.deadlineFrom != nil {
		evidence = append(evidence, failed.deadlineFrom)
	}
	from := min(failed.earliestEnd(), failed.latestStart)
	for m := n - 1; m >= 0; m-- {
		p := &s.placements[m]
		if p.placed.to > from {
			evidence = append(evidence, p.hold)
			from = min(from, p.earliestEnd(), p.latestStart)
		}
	}
	return evidence
}

// contestedExpires returns the expires that could end more than one of the holds.
func contestedExpires(all []hold) map[int]bool {
	users := map[int]int{}
	contested := map[int]bool{}
	for n := range all {
		for _, e := range all[n].endings {
			if e.expire == holds.None {
				continue
			}
			users[e.expire]++
			if users[e.expire] > 1 {
				contested[e.expire] = true
			}
		}
	}
	return contested
}
