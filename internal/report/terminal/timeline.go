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
	columns = 72
	// maxClients bounds the clients' lanes, and maxLanes those of clients and faults together.
	maxClients = 8
	maxLanes   = 16
	// maxTitle is the most columns that a lane's name may take.
	maxTitle = 20

	legend = ". " + timeline.KeyWait + "   = " + timeline.KeyBelief + "   z paused   ~ other fault   W write   x rejected"
)

// A grid maps a window of a history onto columns of characters.
type grid struct {
	from, to time.Duration
	names    []string // of the lanes, from the top
	lanes    map[string][]byte
}

// Timeline draws the part of a history around a finding, a lane for each client,
// and lists the operations that show it.
func Timeline(h history.History, f checker.Finding) string {
	return TimelineOn(timeline.Of(h, f), h, f)
}

// TimelineOn is Timeline for a caller that has f's chart already.
func TimelineOn(chart *timeline.Chart, h history.History, f checker.Finding) string {
	if len(f.Witness) == 0 {
		return ""
	}
	g := newGrid(history.History{Ops: chart.Ops}, f)
	faults := slices.Clone(chart.ServerFaults)
	for _, client := range chart.Clients {
		g.drawClient(chart, client)
		faults = append(faults, client.Faults...)
	}
	slices.SortStableFunc(faults, func(i, j int) int { return cmp.Compare(h.Ops[i].Call, h.Ops[j].Call) })
	for _, i := range faults {
		g.drawFault(h.Ops[i])
	}
	return g.String() + "\n" + strings.Join(Witness(h, f), "\n") + "\n"
}

// newGrid returns a grid that spans f's witness, with an empty lane for each of its clients.
func newGrid(h history.History, f checker.Finding) *grid {
	around := timeline.Around(h, f.Witness)
	g := &grid{from: min(around.From, f.From), to: max(around.To, f.From), lanes: map[string][]byte{}}
	g.to = max(g.to, g.from+1)
	for _, i := range f.Witness {
		if h.Ops[i].Kind != history.Fault {
			g.addLane(h.Ops[i].Client, maxClients)
		}
	}
	slices.Sort(g.names)
	return g
}

// addLane adds an empty lane, unless the grid has one of that name or has limit lanes already.
func (g *grid) addLane(name string, limit int) {
	if g.lanes[name] == nil && len(g.names) < limit {
		g.names = append(g.names, name)
		g.lanes[name] = []byte(strings.Repeat(" ", columns))
	}
}

// fill marks the part of a span that is in the window, if the grid has the named lane.
func (g *grid) fill(name string, s timeline.Span, mark byte) {
	lane := g.lanes[name]
	if lane == nil || !s.Meets(g.window()) {
		return
	}
	for i := g.column(s.From); i <= g.column(s.To); i++ {
		lane[i] = mark
	}
}

func (g *grid) window() timeline.Span { return timeline.Span{From: g.from, To: g.to} }

// column places a time, and pins one that is outside the window to its edge.
func (g *grid) column(t time.Duration) int {
	t = min(max(t, g.from), g.to)
	return int(float64(t-g.from) / float64(g.to-g.from) * (columns - 1))
}

// drawClient draws belief over waiting, and writes over both.
func (g *grid) drawClient(chart *timeline.Chart, client *timeline.Client) {
	for _, i := range client.Waits {
		g.fill(client.Name, chart.Span(i), '.')
	}
	for _, hold := range client.Holds {
		g.fill(client.Name, hold.Belief, '=')
	}
	for _, i := range client.Accesses {
		op := &chart.Ops[i]
		called := timeline.Span{From: op.Call, To: op.Call}
		switch {
		case op.Kind == history.Write && op.Outcome == history.No:
			g.fill(client.Name, called, 'x')
		case op.Kind == history.Write:
			g.fill(client.Name, called, 'W')
		}
	}
}

// drawFault gives each kind of fault on each node a lane of its own.
func (g *grid) drawFault(op history.Op) {
	span := timeline.Span{From: op.Call, To: op.Return}
	if !span.Meets(g.window()) {
		return
	}
	name := strings.TrimSpace(op.Client + " " + op.Fault)
	g.addLane(name, maxLanes)
	mark := byte('~')
	if op.Fault == history.FaultPause {
		mark = 'z'
	}
	g.fill(name, span, mark)
}

func (g *grid) String() string {
	titles := make([]string, len(g.names))
	margin := 0
	for i, name := range g.names {
		titles[i] = fmt.Sprintf("%.*s", maxTitle, oneLine(name))
		margin = max(margin, text.Columns(titles[i]))
	}
	var out strings.Builder
	from, to := timeline.Seconds(g.from, 3), timeline.Seconds(g.to, 3)
	fmt.Fprintf(&out, "%*s  %s%*s\n", margin, "", from, columns-len(from), to)
	for i, name := range g.names {
		padding := strings.Repeat(" ", margin-text.Columns(titles[i]))
		fmt.Fprintf(&out, "%s%s |%s|\n", titles[i], padding, g.lanes[name])
	}
	return out.String() + legend + "\n"
}

func oneLine(s string) string { return strings.Join(strings.Fields(text.Safe(s)), " ") }
