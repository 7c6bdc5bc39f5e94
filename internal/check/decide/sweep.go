package decide

import (
	"cmp"
	"context"
	"slices"
	"sort"
	"time"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/holds"
)

// A job is something that needs the lock to itself for a while, unless it is
// shared. For the lease model it is a hold.
type job struct {
	// id says what the job stands for.
	id     int
	shared bool
	// token orders the jobs that have one, in an ordered sweep.
	token int64
	// due is the latest time at which it can start.
	due  time.Duration
	ways []way
}

// A way is one way for a job to end, at ready or later, after a start at due or
// earlier. If ready is after due the job covers the time between them, and due
// is the job's own. Otherwise it can shrink to any one instant of that window.
type way struct {
	ready, due time.Duration
	// expire is the expire that ends the job, or holds.None. One expire happens
	// once, so it cannot end two jobs at different times.
	expire int
}

// earliest is the earliest time at which j can be over.
func (j *job) earliest() time.Duration {
	t := history.Never
	for _, w := range j.ways {
		t = min(t, w.ready)
	}
	return t
}

// A cover is a sorted list of disjoint open intervals.
type cover []span

type span struct{ from, to time.Duration }

// free returns the first instant, from t on, that c leaves uncovered.
func (c cover) free(t time.Duration) time.Duration {
	n := len(c)
	if n > 0 && c[n-1].from >= t {
		n = sort.Search(n, func(i int) bool { return c[i].from >= t })
	}
	if n > 0 {
		return max(t, c[n-1].to)
	}
	return t
}

func (c cover) end() time.Duration {
	if len(c) == 0 {
		return -history.Never
	}
	return c[len(c)-1].to
}

// add covers s, which starts no earlier than anything in c.
func (c cover) add(s span) cover {
	if c.end() <= s.from {
		return append(c, s)
	}
	c[len(c)-1].to = max(c.end(), s.to)
	return c
}

// A sweep places jobs in the order of their deadlines. A job that can shrink to
// a free instant does so, and is in nobody's way. Any other starts as late, and
// ends as early, as it can. No other placing leaves more room for the jobs to
// come, so the sweep fails only if every order does.
type sweep struct {
	ordered bool
	turns   []turn
	// exclusive is covered by exclusive jobs, and all by any.
	exclusive, all cover
	// floor is when the last job with a token ended.
	floor time.Duration
}

// A turn is a job in a sweep.
type turn struct {
	*job
	// deadline is the job's due, or that of hurry, a job with a higher token.
	deadline time.Duration
	hurry    *job
	// placed is where it went.
	placed span
}

func newSweep(jobs []job, ordered bool) *sweep {
	s := &sweep{
		ordered: ordered, turns: make([]turn, len(jobs)), floor: -history.Never,
		exclusive: make(cover, 0, len(jobs)), all: make(cover, 0, len(jobs)),
	}
	for n := range jobs {
		s.turns[n] = turn{job: &jobs[n], deadline: jobs[n].due}
	}
	if ordered {
		slices.SortFunc(s.turns, func(a, b turn) int { return cmp.Compare(a.token, b.token) })
		var soonest *job
		for n := len(s.turns) - 1; n >= 0; n-- {
			switch t := &s.turns[n]; {
			case t.token == 0:
			case soonest != nil && soonest.due < t.due:
				t.deadline, t.hurry = soonest.due, soonest
			default:
				soonest = t.job
			}
		}
	}
	slices.SortFunc(s.turns, func(a, b turn) int {
		return cmp.Or(cmp.Compare(a.deadline, b.deadline), cmp.Compare(a.token, b.token), cmp.Compare(a.id, b.id))
	})
	return s
}

// run places every job, letting one expire end any number of them. If it fails,
// it returns the turn at which it did.
func (s *sweep) run(ctx context.Context) (Status, int) {
	for n := range s.turns {
		if canceled(ctx, n) {
			return Undecided, n
		}
		if t := &s.turns[n]; !s.place(t, t.ways) {
			return Broken, n
		}
	}
	return Holds, 0
}

// place puts t in the best of ways, and changes nothing if none fits.
func (s *sweep) place(t *turn, ways []way) bool {
	taken, floor := s.all, -history.Never
	if t.shared {
		taken = s.exclusive
	}
	inOrder := s.ordered && t.token != 0
	if inOrder {
		floor = s.floor
	}
	fits := false
	for _, w := range ways {
		at := span{w.due, w.ready}
		if w.ready <= w.due {
			instant := taken.free(max(w.ready, floor))
			at = span{instant, instant}
		} else if max(taken.end(), floor) > w.due {
			continue
		}
		if at.from <= min(w.due, t.deadline) && (!fits || at.to < t.placed.to) {
			t.placed, fits = at, true
		}
	}
	if fits && inOrder {
		s.floor = t.placed.to
	}
	if fits && t.placed.from < t.placed.to {
		s.all = s.all.add(t.placed)
		if !t.shared {
			s.exclusive = s.exclusive.add(t.placed)
		}
	}
	return fits
}

// rival returns the job most plainly in the way of turn n, which failed.
func (s *sweep) rival(n int) *job {
	t := &s.turns[n]
	var rival *turn
	for m := range n {
		r := &s.turns[m]
		blocks := r.placed.from < r.placed.to && r.placed.from <= t.due && (!r.shared || !t.shared)
		if (blocks || s.ordered && r.token != 0 && t.token != 0) && (rival == nil || r.placed.to > rival.placed.to) {
			rival = r
		}
	}
	if rival == nil {
		return nil
	}
	return rival.job
}

// evidence returns jobs that are enough to make turn n fail: its own, and every
// job whose place reaches into the time that one of those could have used.
func (s *sweep) evidence(n int) []*job {
	t := &s.turns[n]
	jobs, from := []*job{t.job}, min(t.earliest(), t.due)
	if len(t.ways) == 0 {
		return jobs
	}
	if t.hurry != nil {
		jobs = append(jobs, t.hurry)
	}
	for m := n - 1; m >= 0; m-- {
		if r := &s.turns[m]; r.placed.to > from {
			jobs, from = append(jobs, r.job), min(from, r.earliest(), r.due)
		}
	}
	return jobs
}

// contested returns the expires that could end more than one of the jobs.
func contested(jobs []job) map[int]bool {
	users := map[int]int{}
	many := map[int]bool{}
	for n := range jobs {
		for _, w := range jobs[n].ways {
			if w.expire != holds.None {
				if users[w.expire]++; users[w.expire] > 1 {
					many[w.expire] = true
				}
			}
		}
	}
	return many
}
