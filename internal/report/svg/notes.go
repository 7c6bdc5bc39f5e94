package svg

import (
	"cmp"
	"slices"
	"time"
)

// gap is the least space beside a label.
const gap = 4

// A rowPacker gives each label the first row in which it covers no other.
type rowPacker struct {
	// rows has, for each row, the ranges of x that are taken.
	rows [][][2]int
}

// place takes a range of x, and returns its row.
func (s *rowPacker) place(from, to int) int {
	row := slices.IndexFunc(s.rows, func(taken [][2]int) bool {
		return !slices.ContainsFunc(taken, func(t [2]int) bool { return from < t[1]+gap && t[0] < to+gap })
	})
	if row < 0 {
		row = len(s.rows)
		s.rows = append(s.rows, nil)
	}
	s.rows[row] = append(s.rows[row], [2]int{from, to})
	return row
}

// A note is a label that hangs on a line from a time in a lane.
type note struct {
	at          time.Duration
	class, text string
}

// drawNotes writes notes below a lane, each on a line that starts at top, and moves
// on past them. A note stands to the right of its line, except near the right edge.
// Of two notes, the one whose text would cross the other's line is placed second,
// so that it gets a lower row.
func (c *canvas) drawNotes(top int, notes []note) {
	slices.SortStableFunc(notes, func(a, b note) int { return cmp.Compare(a.at, b.at) })
	split := c.firstOnLeft(notes)
	slices.SortStableFunc(notes[:split], func(a, b note) int { return c.x(b.at) - c.x(a.at) })
	var s rowPacker
	for i, n := range notes {
		x, text := c.x(n.at), shorten(n.text, maxNoteWidth)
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

const maxNoteWidth = (right - left) / 2

// firstOnLeft returns the index of the first note that stands to the left of its line,
// because the edge or another such note leaves it no room on the right. notes are in order.
func (c *canvas) firstOnLeft(notes []note) int {
	split, edge := len(notes), width-gap
	for i, n := range slices.Backward(notes) {
		x, length := c.x(n.at), gap+min(measure(n.text), maxNoteWidth)
		if x+length > edge && x-length > margin {
			split, edge = i, x
		}
	}
	return split
}
