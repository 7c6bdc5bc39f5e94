package svg

import (
	"cmp"
	"slices"
	"time"
)

// gap is the least space beside a label.
const gap = 4

// A shelf gives each label the first row in which it covers no other.
type shelf struct{ rows [][][2]int }

func (s *shelf) place(from, to int) int {
	row := slices.IndexFunc(s.rows, func(taken [][2]int) bool {
		return !slices.ContainsFunc(taken, func(t [2]int) bool { return from < t[1]+gap && t[0] < to+gap })
	})
	if row < 0 {
		row, s.rows = len(s.rows), append(s.rows, nil)
	}
	s.rows[row] = append(s.rows[row], [2]int{from, to})
	return row
}

// A note is a label that hangs on a line from a time in a lane.
type note struct {
	at          time.Duration
	class, text string
}

// hang writes notes on lines from top, and moves on past them. A note stands to
// the right of its line, except near the right edge. Either way the one that
// would cover the other's line comes second, and passes under it.
func (c *canvas) hang(top int, notes []note) {
	slices.SortStableFunc(notes, func(a, b note) int { return cmp.Compare(a.at, b.at) })
	split := c.turningPoint(notes)
	slices.SortStableFunc(notes[:split], func(a, b note) int { return c.x(b.at) - c.x(a.at) })
	var s shelf
	for i, n := range notes {
		x, text := c.x(n.at), shorten(n.text, longestNote)
		class, at, from := n.class, x+gap, x
		if i >= split {
			class, at, from = class+" end", x-gap, x-gap-measure(text)
		}
		row := s.place(from, from+gap+measure(text))
		for above := range row {
			s.rows[above] = append(s.rows[above], [2]int{x, x})
		}
		y := c.y + row*rowStep + 13
		c.line(backdrop, "leader", x, top, x, y+2)
		c.text(class, at, y, text)
	}
	c.y += len(s.rows) * rowStep
}

const longestNote = (right - left) / 2

// turningPoint is the first of notes, which are in order, to stand to the left of
// its line: it has no room on the right, up to the edge or to a note that has turned.
func (c *canvas) turningPoint(notes []note) int {
	split, edge := len(notes), width-gap
	for i, n := range slices.Backward(notes) {
		x, length := c.x(n.at), gap+min(measure(n.text), longestNote)
		if x+length > edge && x-length > margin {
			split, edge = i, x
		}
	}
	return split
}
