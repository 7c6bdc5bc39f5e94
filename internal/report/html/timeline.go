package html

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/report/terminal"
	"github.com/locksim/locksim/internal/report/timeline"
	"github.com/locksim/locksim/internal/search"
)

const mostClients = 12

// A drawing is what the page's script draws. Its times are nanoseconds after
// Origin, which keeps them exact as JavaScript numbers.
type drawing struct {
	Origin float64          `json:"origin"` // in seconds
	Focus  [2]time.Duration `json:"focus"`
	Lanes  []*lane          `json:"lanes"`
	Steps  []step           `json:"-"`
	// Messages has the traffic during each call, by the call's index.
	Messages map[int]traffic `json:"messages"`
}

type lane struct {
	Name string `json:"name"`
	Note string `json:"note"`
	// Tracks are drawn one below the other. Each takes as many rows as it needs.
	Tracks [][]*mark `json:"tracks"`
}

// A mark is one thing in a lane. Its Kind picks its shape.
type mark struct {
	Kind string        `json:"kind"`
	From time.Duration `json:"from"`
	// To is nil if the mark has no end.
	To *time.Duration `json:"to"`
	// Labels run from the fullest to the shortest. The first that fits is drawn.
	Labels  []string `json:"labels"`
	Title   string   `json:"title"`
	Details []string `json:"details"`
	// Op is the operation that it shows, or timeline.None. Step is its place in the
	// witness, from 1, and is set on one mark for each operation.
	Op    int  `json:"op"`
	Step  int  `json:"step,omitempty"`
	Cause bool `json:"cause,omitempty"`
	// Minor marks belong to a client that the story does not need.
	Minor bool `json:"minor,omitempty"`
}

// A step is one operation of the witness, in words.
type step struct {
	Number     int
	When, What string
	Cause      bool
}

// A painter turns a window of a chart into a timeline.
type painter struct {
	*timeline.Chart
	window
	finding *search.Finding
	opening timeline.Span
	out     drawing
	losses  []timeline.Loss
	// spare is how many more marks may be drawn for operations outside the window.
	spare int
	// stepped has the steps that a mark already stands for.
	stepped map[int]bool
}

// draw also says what the timeline leaves out, and what a fence turned away.
func draw(f *search.Finding, chart *timeline.Chart, w window) (t drawing, omitted, fence string) {
	p := &painter{Chart: chart, window: w, finding: f, opening: w.focus(f), spare: w.budget / 10, stepped: map[int]bool{}}
	p.out = drawing{Origin: p.opening.From.Seconds(), Focus: [2]time.Duration{0, p.opening.To - p.opening.From}, Messages: map[int]traffic{}}
	if loss, ok := chart.LossIn(f.Finding); ok {
		p.losses = append(p.losses, loss)
	}
	for _, loss := range chart.Losses {
		if w.has[loss.Lost] && w.has[loss.Over] {
			p.losses = append(p.losses, loss)
		}
	}
	clients, hidden := p.cast()
	p.addLane("", "", p.bands())
	var leases []*mark
	for _, c := range clients {
		leases = append(leases, p.client(c)...)
	}
	p.addLane("Lock server", "whose lease was live", p.faults(chart.ServerFaults), leases)
	p.resource()
	p.addLane("Elsewhere", "", p.strays())
	for n, i := range w.steps {
		p.out.Steps = append(p.out.Steps, step{n + 1, seconds(moment(&p.Ops[i])), sentence(&p.Ops[i]), i == f.Culprit})
	}
	return p.out, p.omissions(hidden), p.rejection()
}

func (p *painter) addLane(title, note string, tracks ...[]*mark) {
	if tracks = slices.DeleteFunc(tracks, func(t []*mark) bool { return len(t) == 0 }); len(tracks) > 0 {
		p.out.Lanes = append(p.out.Lanes, &lane{title, note, tracks})
	}
}

// A role is a client that gets a lane.
type role struct {
	*timeline.Client
	minor, probe bool
}

// cast picks the witness's clients, and then others in the window while there is room.
func (p *painter) cast() (roles []role, hidden int) {
	leading, present, probes := map[string]bool{}, map[string]bool{}, map[string]bool{}
	for i := range p.has {
		op := &p.Ops[i]
		if op.Kind == history.Probe {
			probes[op.Client] = true
		}
		if op.Kind != history.Fault {
			present[op.Client] = true
			if slices.Contains(p.steps, i) {
				leading[op.Client] = true
			}
		}
	}
	room := mostClients - len(leading)
	for _, c := range p.Clients {
		switch {
		case leading[c.Name]:
			roles = append(roles, role{c, false, probes[c.Name]})
		case present[c.Name] && room > 0:
			room--
			roles = append(roles, role{c, len(leading) > 1 || probes[c.Name], probes[c.Name]})
		case present[c.Name]:
			hidden++
		}
	}
	return roles, hidden
}

// wants reports whether to draw something that lasts for s and comes of the given
// operations. What was in force as the finding began is drawn however old it is.
func (p *painter) wants(s timeline.Span, ops ...int) bool {
	if slices.ContainsFunc(ops, func(i int) bool { return p.has[i] }) {
		return true
	}
	if p.spare > 0 && s.Meets(timeline.Span{From: p.finding.From, To: p.finding.From}) {
		p.spare--
		return true
	}
	return false
}

func (p *painter) mark(kind string, s timeline.Span, title string, labels ...string) *mark {
	m := &mark{Kind: kind, From: s.From - p.opening.From, Labels: labels, Title: title, Op: timeline.None, Details: []string{during(s)}}
	if s.To != history.Never {
		m.To = new(s.To - p.opening.From)
	}
	return m
}

// opMark stands for operation i itself.
func (p *painter) opMark(kind string, i int, labels ...string) *mark {
	op := &p.Ops[i]
	m := p.mark(kind, p.Span(i), sentence(op), labels...)
	m.Op, m.Details = i, append(m.Details, facts(op)...)
	if n := slices.Index(p.steps, i); n >= 0 && !p.stepped[i] {
		m.Step, m.Cause, p.stepped[i] = n+1, i == p.finding.Culprit, true
	}
	if t := trafficDuring(op, p.finding.Wire, p.budget); len(t.Rows) > 0 {
		p.out.Messages[i] = t
	}
	return m
}

// bands are drawn across every lane.
func (p *painter) bands() (marks []*mark) {
	for _, o := range p.Overlaps {
		if p.has[o.Second] {
			both := name(p.Ops[o.First].Client) + " and " + name(p.Ops[o.Second].Client) + " both believe they hold the lock"
			marks = append(marks, p.mark("overlap", o.Span, both, "overlap: "+both, "overlap"))
		}
	}
	f := p.finding
	if _, told := p.LossIn(f.Finding); !told && f.Property != checker.Exclusion {
		label := lessons[f.Property].Band
		marks = append(marks, p.mark("broken", timeline.Span{From: f.From, To: max(f.From, f.To)}, terminal.Meaning(f.Property), label))
	}
	for n := 1; n < len(p.runs); n++ {
		gap := timeline.Span{From: p.end(f.History, n-1), To: p.Ops[p.runs[n][0]].Call}
		marks = append(marks, p.mark("gap", gap, "Operations that were called in this time are left out", "left out"))
	}
	return marks
}

// strays are the steps that belong to no lane, such as a fault of a node that never took this lock.
func (p *painter) strays() (marks []*mark) {
	for _, i := range p.steps {
		if !p.stepped[i] {
			marks = append(marks, p.opMark("call", i, sentence(&p.Ops[i])))
		}
	}
	return marks
}

func (p *painter) omissions(hidden int) string {
	var parts []string
	if len(p.has) < p.total {
		parts = append(parts, fmt.Sprintf("This page has the %d operations nearest to the failure, of %d.", len(p.has), p.total))
	}
	if hidden > 0 {
		parts = append(parts, fmt.Sprintf("Clients with no part in the story that have no lane here: %d.", hidden))
	}
	if more := len(p.finding.Witness) - len(p.steps); more > 0 {
		parts = append(parts, fmt.Sprintf("Steps left out of the middle of the story: %d.", more))
	}
	return strings.Join(parts, " ")
}

// rejection tells of the first access that was turned away while the story ran.
func (p *painter) rejection() string {
	var near history.History
	for _, i := range slices.Concat(p.runs...) {
		if op := p.Ops[i]; isAccess(&op) && p.Span(i).Meets(p.opening) {
			op.Client = name(op.Client)
			near.Ops = append(near.Ops, op)
		}
	}
	if !slices.ContainsFunc(near.Ops, func(op history.Op) bool { return op.Outcome == history.No }) {
		return ""
	}
	return terminal.Rejections(near)
}
