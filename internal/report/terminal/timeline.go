package terminal

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/report/timeline"
	"github.com/locksim/locksim/internal/text"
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
	return TimelineOn(timeline.New(h, f.Lock), h, f)
}

// TimelineOn is Timeline for a caller that has the chart of f's lock already.
func TimelineOn(all *timeline.Chart, h history.History, f checker.Finding) string {
	if len(f.Witness) == 0 {
		return ""
	}
	c := newChart(h, f)
	faults := slices.Clone(all.ServerFaults)
	for _, client := range all.Clients {
		if lane := c.lanes[client.Name]; lane != nil {
			c.drawClient(lane, all, client)
		}
		faults = append(faults, client.Faults...)
	}
	slices.SortStableFunc(faults, func(i, j int) int { return cmp.Compare(h.Ops[i].Call, h.Ops[j].Call) })
	for _, i := range faults {
		c.drawFault(h.Ops[i])
	}
	return c.String() + "\n" + strings.Join(Witness(h, f), "\n") + "\n"
}

func newChart(h history.History, f checker.Finding) *chart {
	around := timeline.Around(h, f.Witness)
	c := &chart{from: min(around.From, f.From), to: max(around.To, f.From), lanes: map[string][]byte{}}
	for _, i := range f.Witness {
		op := h.Ops[i]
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

// drawClient draws belief over waiting, and writes over both.
func (c *chart) drawClient(lane []byte, all *timeline.Chart, client *timeline.Client) {
	for _, i := range client.Waits {
		c.fill(lane, all.Ops[i].Call, all.Ops[i].Return, '.')
	}
	for _, hold := range client.Holds {
		c.fill(lane, hold.Belief.From, hold.Belief.To, '=')
	}
	for _, i := range client.Accesses {
		switch op := all.Ops[i]; {
		case op.Kind == history.Write && op.Outcome == history.No:
			c.fill(lane, op.Call, op.Call, 'x')
		case op.Kind == history.Write:
			c.fill(lane, op.Call, op.Call, 'W')
		}
	}
}

// drawFault gives each sort of fault a lane of its own.
func (c *chart) drawFault(op history.Op) {
	if op.Call > c.to || op.Return < c.from {
		return
	}
	name := strings.TrimSpace(op.Client + " " + op.Fault)
	if c.lanes[name] == nil && len(c.names) < 2*mostLanes {
		c.names = append(c.names, name)
		c.lanes[name] = []byte(strings.Repeat(" ", columns))
	}
	mark := byte('~')
	if op.Fault == history.FaultPause {
		mark = 'z'
	}
	c.fill(c.lanes[name], op.Call, op.Return, mark)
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

func oneLine(s string) string { return strings.Join(strings.Fields(text.Safe(s)), " ") }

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
	line := op.Client + " " + string(op.Kind)
	switch {
	case op.Kind == history.Stop && op.Text != "":
		return line + ": " + op.Text
	case op.Kind == history.Stop || op.Kind == history.Expire:
		return line
	case op.Kind == history.Write || op.Kind == history.Read && op.Outcome == history.OK:
		line += " " + cmp.Or(op.Text, fmt.Sprint(op.Value))
	}
	line += ": " + string(op.Outcome)
	if op.Token != 0 {
		line += fmt.Sprintf(", token %d", op.Token)
	}
	if op.Until != 0 {
		line += ", until " + seconds(op.Until)
	}
	if op.Error != "" && op.Outcome == history.Unknown {
		line += " (" + text.Clip(op.Error, 70) + ")"
	}
	return line
}
