package decide

import (
	"context"
	"slices"
	"time"
)

// A choice is a turn at which a sweep can go back and spend an expire instead.
type choice struct {
	turn int
	// next is the way to try next, and spent the expire that the last try used.
	next, spent    int
	exclusive, all mark
	floor          time.Duration
}

// A mark is enough to undo what was added to a cover.
type mark struct {
	length int
	end    time.Duration
}

func (c cover) mark() mark { return mark{len(c), c.end()} }

func (c cover) undo(m mark) cover {
	if c = c[:m.length]; len(c) > 0 {
		c[len(c)-1].to = m.end
	}
	return c
}

// runExactly is run with each contested expire ending one job at most. A job
// does without them until a later one fails for it. That search can explode, so
// it soon gives up. For a break it returns the furthest turn that it reached.
func (s *sweep) runExactly(ctx context.Context, contested map[int]bool) (Status, int) {
	scarce := func(w way) bool { return contested[w.expire] }
	spent := map[int]bool{}
	var choices []choice
	furthest := 0
	for n, steps := 0, 0; n < len(s.turns); n, steps = n+1, steps+1 {
		if steps > 4096+32*len(s.turns) || canceled(ctx, steps) {
			return Undecided, n
		}
		furthest = max(furthest, n)
		t := &s.turns[n]
		ways := t.ways
		if slices.ContainsFunc(ways, scarce) {
			ways = slices.DeleteFunc(slices.Clone(ways), scarce)
			choices = append(choices, choice{n, 0, -1, s.exclusive.mark(), s.all.mark(), s.floor})
		}
		if s.place(t, ways) {
			continue
		}
		for len(choices) > 0 && !s.retry(&choices[len(choices)-1], contested, spent) {
			choices = choices[:len(choices)-1]
		}
		if len(choices) == 0 {
			return Broken, furthest
		}
		n = choices[len(choices)-1].turn
	}
	return Holds, 0
}

// retry goes back to c and places its job with another of its expires.
func (s *sweep) retry(c *choice, contested, spent map[int]bool) bool {
	delete(spent, c.spent)
	s.exclusive, s.all, s.floor = s.exclusive.undo(c.exclusive), s.all.undo(c.all), c.floor
	t := &s.turns[c.turn]
	for c.next < len(t.ways) {
		w := t.ways[c.next]
		c.next++
		if contested[w.expire] && !spent[w.expire] && s.place(t, []way{w}) {
			c.spent, spent[w.expire] = w.expire, true
			return true
		}
	}
	return false
}
