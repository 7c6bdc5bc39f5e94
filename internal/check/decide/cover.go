package decide

import (
	"sort"
	"time"

	"github.com/locksim/locksim/history"
)

// A span is an open interval of time.
type span struct{ from, to time.Duration }

func (s span) isEmpty() bool { return s.from >= s.to }

// A cover is a sorted list of disjoint spans.
type cover []span

// firstFree returns the first instant, from t on, that c leaves uncovered.
func (c cover) firstFree(t time.Duration) time.Duration {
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

// A checkpoint is enough to undo what has been added to a cover since it was taken.
type checkpoint struct {
	length int
	end    time.Duration
}

func (c cover) checkpoint() checkpoint { return checkpoint{len(c), c.end()} }

func (c cover) restore(saved checkpoint) cover {
	c = c[:saved.length]
	if len(c) > 0 {
		c[len(c)-1].to = saved.end
	}
	return c
}
