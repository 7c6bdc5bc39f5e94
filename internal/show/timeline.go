package show

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/history"
)

const (
	columns   = 72
	mostLanes = 8
	legend    = ". waiting   = believes it holds the lock   z paused   ~ other fault   W write   x rejected"
)

// A chart maps a window of a history onto columns.
type chart struct {
	from, to time.Duration
	names    []string
	lanes    map[string][]byte
}

// Timeline draws the part of a history around a finding, a lane for each client,
// and lists the operations that show it.
func Timeline(h history.History, f checker.Finding) string {
	if len(f.Witness) == 0 {
		return ""
	}
	c := newChart(h, f)
	near := slices.DeleteFunc(slices.Clone(h.Ops), func(op history.Op) bool {
		return c.lanes[op.Client] == nil && op.Kind != history.Fault || op.Lock != "" && op.Lock != f.Lock
	})
	slices.SortStableFunc(near, func(a, b history.Op) int { return cmp.Compare(a.Call, b.Call) })
	c.drawHolds(near)
	c.drawMarks(near)
	return c.String() + "\n" + strings.Join(Witness(h, f), "\n") + "\n"
}

func newChart(h history.History, f checker.Finding) *chart {
	c := &chart{from: f.From, to: f.From, lanes: map[string][]byte{}}
	for _, i := range f.Witness {
		op := h.Ops[i]
		if c.from, c.to = min(c.from, op.Call), max(c.to, op.Call); op.Return != history.Never {
			c.to = max(c.to, op.Return)
		}
		if op.Kind != history.Fault && c.lanes[op.Client] == nil && len(c.names) < mostLanes {
			c.names = append(c.names, op.Client)
			c.lanes[op.Client] = []byte(strings.Repeat(" ", columns))
		}
	}
	slices.Sort(c.names)
	c.to = max(c.to, c.from+1)
	return c
}

func (c *chart) fill(lane []byte, from, to time.Duration, mark byte) {
	if lane == nil || to < c.from || from > c.to {
		return
	}
	column := func(t time.Duration) int {
		return int(float64(min(max(t, c.from), c.to)-c.from) / float64(c.to-c.from) * (columns - 1))
	}
	for i := column(from); i <= column(to); i++ {
		lane[i] = mark
	}
}

// drawHolds draws waiting and belief. ops are in order of their calls.
func (c *chart) drawHolds(ops []history.Op) {
	type hold struct {
		since time.Duration
		depth int
	}
	type key struct{ client, grant string }
	holds := map[key]hold{}
	for _, op := range ops {
		if op.Kind == history.Acquire {
			c.fill(c.lanes[op.Client], op.Call, op.Return, '.')
		}
	}
	for _, op := range ops {
		k := key{op.Client, op.Grant}
		switch h, held := holds[k]; {
		case op.Kind == history.Acquire && op.Outcome == history.OK:
			holds[k] = hold{cmp.Or(h.since, op.Return), h.depth + 1}
		case held && op.Kind == history.Release && h.depth > 1:
			holds[k] = hold{h.since, h.depth - 1}
		case held && (op.Kind == history.Release || op.Kind == history.Stop):
			c.fill(c.lanes[op.Client], h.since, op.Call, '=')
			delete(holds, k)
		}
	}
	for k, h := range holds {
		c.fill(c.lanes[k.client], h.since, c.to, '=')
	}
}

// drawMarks draws writes over the holds, and gives faults a lane of their own.
func (c *chart) drawMarks(ops []history.Op) {
	for _, op := range ops {
		switch {
		case op.Kind == history.Write && op.Outcome == history.No:
			c.fill(c.lanes[op.Client], op.Call, op.Call, 'x')
		case op.Kind == history.Write:
			c.fill(c.lanes[op.Client], op.Call, op.Call, 'W')
		case op.Kind == history.Fault && op.Call <= c.to && op.Return >= c.from:
			name := strings.TrimSpace(op.Client + " " + op.Fault)
			if c.lanes[name] == nil && len(c.names) < 2*mostLanes {
				c.names = append(c.names, name)
				c.lanes[name] = []byte(strings.Repeat(" ", columns))
			}
			mark := byte('~')
			if op.Fault == "pause" {
				mark = 'z'
			}
			c.fill(c.lanes[name], op.Call, op.Return, mark)
		}
	}
}

func (c *chart) String() string {
	const longest = 20
	margin := 0
	for _, name := range c.names {
		margin = min(max(margin, len(name)), longest)
	}
	var out strings.Builder
	from, to := seconds(c.from), seconds(c.to)
	fmt.Fprintf(&out, "%*s  %s%*s\n", margin, "", from, columns-len(from), to)
	for _, name := range c.names {
		fmt.Fprintf(&out, "%-*.*s |%s|\n", margin, longest, oneLine(name), c.lanes[name])
	}
	return out.String() + legend + "\n"
}

func seconds(d time.Duration) string { return fmt.Sprintf("%.3fs", d.Seconds()) }

func oneLine(text string) string { return strings.Join(strings.Fields(Safe(text)), " ") }

// Witness lists the operations that show a finding: when each was called, when
// it returned, and what it was.
func Witness(h history.History, f checker.Finding) []string {
	const most = 30
	var lines []string
	for n, i := range f.Witness {
		if n == most {
			return append(lines, fmt.Sprintf("and %d more", len(f.Witness)-most))
		}
		op, span, blame := h.Ops[i], "", ""
		if op.Return == history.Never {
			span = "never"
		} else if seconds(op.Return) != seconds(op.Call) {
			span = seconds(op.Return)
		}
		if i == f.Culprit {
			blame = "   <- the cause"
		}
		lines = append(lines, fmt.Sprintf("%10s %10s  %s%s", seconds(op.Call), span, oneLine(describe(op)), blame))
	}
	return lines
}

func describe(op history.Op) string {
	if op.Kind == history.Fault {
		return cmp.Or(op.Text, op.Client+" "+op.Fault)
	}
	text := op.Client + " " + string(op.Kind)
	switch {
	case op.Kind == history.Stop && op.Text != "":
		return text + ": " + op.Text
	case op.Kind == history.Stop || op.Kind == history.Expire:
		return text
	case op.Kind == history.Write || op.Kind == history.Read && op.Outcome == history.OK:
		text += " " + cmp.Or(op.Text, fmt.Sprint(op.Value))
	}
	text += ": " + string(op.Outcome)
	if op.Token != 0 {
		text += fmt.Sprintf(", token %d", op.Token)
	}
	if op.Until != 0 {
		text += ", until " + seconds(op.Until)
	}
	if op.Error != "" && op.Outcome == history.Unknown {
		text += fmt.Sprintf(" (%.70s)", op.Error)
	}
	return text
}
