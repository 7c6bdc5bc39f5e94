package svg

import (
	"encoding/xml"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/locksim/locksim/internal/report/timeline"
	"github.com/locksim/locksim/internal/text"
)

// The frame, in pixels.
const (
	width   = 880
	margin  = 16
	left    = 104 // of the time axis
	right   = width - 24
	rowStep = 17 // from one row of text to the next
)

// The layers, from the back.
const (
	backdrop = iota
	shapes
	words
	layers
)

// A canvas is drawn from top to bottom. Its coordinates are whole pixels, so
// that a picture changes only when the change can be seen.
type canvas struct {
	window timeline.Span
	y      int // where the next part goes
	layer  [layers]strings.Builder
}

// x places a time, and pins one that is outside the window to its edge.
func (c *canvas) x(t time.Duration) int {
	t = min(max(t, c.window.From), c.window.To)
	return left + int(float64(t-c.window.From)/float64(c.window.To-c.window.From)*(right-left)+0.5)
}

// extent places a span, which is never too thin to see.
func (c *canvas) extent(s timeline.Span) (from, to int) {
	from = c.x(s.From)
	return from, max(c.x(s.To), from+3)
}

func (c *canvas) rect(layer int, class string, x, y, w, h int) {
	fmt.Fprintf(&c.layer[layer], `<rect class="%s" x="%d" y="%d" width="%d" height="%d"/>`+"\n", class, x, y, w, h)
}

func (c *canvas) line(layer int, class string, x1, y1, x2, y2 int) {
	c.path(layer, class, x1, y1, fmt.Sprintf("L%d %d", x2, y2))
}

// path draws steps, in SVG's path language, from a point.
func (c *canvas) path(layer int, class string, x, y int, steps string) {
	fmt.Fprintf(&c.layer[layer], `<path class="%s" d="M%d %d%s"/>`+"\n", class, x, y, steps)
}

func (c *canvas) text(class string, x, y int, label string) {
	fmt.Fprintf(&c.layer[words], `<text class="%s" x="%d" y="%d">%s</text>`+"\n", class, x, y, escape(label))
}

// escape makes s text in XML, and replaces the characters that XML cannot hold.
func escape(s string) string {
	var out strings.Builder
	_ = xml.EscapeText(&out, []byte(s)) // the writer is memory
	return out.String()
}

// charWidth is a generous guess at the width of a character, since the font is the viewer's.
const charWidth = 7

func measure(label string) int { return utf8.RuneCountInString(label) * charWidth }

// shorten cuts a label to fit in room.
func shorten(label string, room int) string {
	if measure(label) <= room {
		return label
	}
	return text.Shorten(label, max(room/charWidth-1, 0))
}
