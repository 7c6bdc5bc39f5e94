package decide

import (
	"context"
	"slices"
	"time"

	"github.com/locksim/locksim/internal/holds"
)

// Backtracking can take exponential time, so it gives up after backtrackSteps, and
// backtrackStepsEach for each hold.
const (
	backtrackSteps     = 4096
	backtrackStepsEach = 32
)

// A choice is a placement to which a sweep can go back, and end its hold by an expire instead.
type choice struct {
	placement int
	// nextEnding is the ending to try next, and spent is the expire that the last try used.
	nextEnding, spent int
	// The rest is the state of the sweep before the placement.
	exclusive, all checkpoint
	permits        permits
	lastTokenEnd   time.Duration
}

// runExactly is run with each contested expire ending one hold at most. An expire
// happens once, so it cannot end two holds that follow one another:
//
//	A1 acquire at 0   A2 acquire at 5   A expire [1, 9]   B acquire at 10
//	=> lease broken
//
// A hold does without the contested expires until a later hold fails for that. For a
// break, runExactly returns the position of the furthest placement that it reached.
func (s *sweep) runExactly(ctx context.Context, contested map[int]bool) (Status, int) {
	isContested := func(e ending) bool { return contested[e.expire] }
	spent := map[int]bool{}
	var choices []choice
	furthest := 0
	for n, steps := 0, 0; n < len(s.placements); n, steps = n+1, steps+1 {
		if steps > backtrackSteps+backtrackStepsEach*len(s.placements) || canceled(ctx, steps) {
			return Undecided, n
		}
		furthest = max(furthest, n)
		p := &s.placements[n]
		endings := p.endings
		if slices.ContainsFunc(endings, isContested) {
			endings = slices.DeleteFunc(slices.Clone(endings), isContested)
			choices = append(choices, choice{
				placement:    n,
				spent:        holds.None,
				exclusive:    s.exclusive.checkpoint(),
				all:          s.all.checkpoint(),
				permits:      s.permits,
				lastTokenEnd: s.lastTokenEnd,
			})
		}
		if s.place(p, endings) {
			continue
		}
		for len(choices) > 0 && !s.retry(&choices[len(choices)-1], contested, spent) {
			choices = choices[:len(choices)-1]
		}
		if len(choices) == 0 {
			return Broken, furthest
		}
		n = choices[len(choices)-1].placement
	}
	return Holds, 0
}

// retry goes back to c and places its hold with another of its expires.
func (s *sweep) retry(c *choice, contested, spent map[int]bool) bool {
	delete(spent, c.spent)
	s.exclusive = s.exclusive.restore(c.exclusive)
	s.all = s.all.restore(c.all)
	s.permits, s.lastTokenEnd = c.permits, c.lastTokenEnd
	p := &s.placements[c.placement]
	for c.nextEnding < len(p.endings) {
		e := p.endings[c.nextEnding]
		c.nextEnding++
		available := contested[e.expire] && !spent[e.expire]
		if available && s.place(p, []ending{e}) {
			c.spent = e.expire
			spent[e.expire] = true
			return true
		}
	}
	return false
}
