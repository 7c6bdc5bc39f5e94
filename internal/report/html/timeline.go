package html

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/holds"
	"github.com/locksim/locksim/internal/report/terminal"
	"github.com/locksim/locksim/internal/report/timeline"
	"github.com/locksim/locksim/internal/search"
)

const maxClients = 12

// A drawing is what the page's script draws. Its times are nanoseconds after
// Origin, which keeps them exact as JavaScript numbers.
type drawing struct {
	Origin float64          `json:"origin"` // in seconds
	Focus  [2]time.Duration `json:"focus"`
	Lanes  []*lane          `json:"lanes"`
	Steps  []step           `json:"-"`
	// Messages has the traffic during each call, by the call's index.
	Messages map[int]traffic `json:"messages"`
	// Legend has the kinds of mark that a legend may explain, each with its meaning.
	Legend [][2]string `json:"legend"`
}

var legend = [][2]string{
	{"wait", timeline.KeyWait},
	{"belief", timeline.KeyBelief},
	{"stale", timeline.KeyStale},
	{"lease", timeline.KeyLease},
	{"lapsed", "lease over on arrival"},
	{"fault", timeline.KeyFault},
	{"read", "read"},
	{"write", "write"},
	{"rejected", "rejected"},
	{"lost", timeline.KeyLoss},
	{"call", "other call"},
	{"expire", timeline.Expired.Label()},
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

// A painter turns a window of a chart into a drawing.
type painter struct {
	*timeline.Chart
	window
	finding *search.Finding
	// opening is the time that the page shows at first.
	opening timeline.Span
	out     drawing
	losses  []timeline.Loss
	// spare is how many more marks may be drawn for operations outside the window.
	spare int
	// numbered has the steps that a mark already stands for.
	numbered map[int]bool
}

// draw returns the drawing of a window, a note on what the drawing leaves out, and
// a note on what a fence turned away. Either note may be empty.
func draw(f *search.Finding, chart *timeline.Chart, w window) (d drawing, omitted, fence string) {
	p := &painter{Chart: chart, window: w, finding: f, opening: w.focus(f), spare: w.budget / 10, numbered: map[int]bool{}}
	p.out = drawing{
		Origin:   p.opening.From.Seconds(),
		Focus:    [2]time.Duration{0, p.opening.To - p.opening.From},
		Messages: map[int]traffic{},
		Legend:   legend,
	}
	if f.LostUpdate != nil {
		p.losses = append(p.losses, *f.LostUpdate)
	}
	for _, loss := range chart.Losses {
		if w.has[loss.Lost] && w.has[loss.Over] {
			p.losses = append(p.losses, loss)
		}
	}
	clients, hidden := p.pickClients()
	p.addLane("", "", p.bands())
	var leases []*mark
	for _, c := range clients {
		leases = append(leases, p.client(c)...)
	}
	p.addLane("Lock server", "whose lease was live", p.faults(chart.ServerFaults), leases)
	p.resource()
	p.addLane("Elsewhere", "", p.unplacedSteps())
	for n, i := range w.steps {
		op := &p.Ops[i]
		p.out.Steps = append(p.out.Steps, step{n + 1, timeline.Seconds(moment(op), 3), timeline.Phrase(op), i == f.Culprit})
	}
	return p.out, p.omissions(hidden), p.rejection()
}

// addLane adds a lane with those of the tracks that have marks, if any has.
func (p *painter) addLane(title, note string, tracks ...[]*mark) {
	tracks = slices.DeleteFunc(tracks, func(t []*mark) bool { return len(t) == 0 })
	if len(tracks) > 0 {
		p.out.Lanes = append(p.out.Lanes, &lane{title, note, tracks})
	}
}

// A shownClient is a client that gets a lane.
type shownClient struct {
	*timeline.Client
	// minor says that the lane is hidden at first, and probe that the client is the probe.
	minor, probe bool
}

// pickClients picks the witness's clients, and then others in the window while
// there is room. hidden counts the clients for which there was none.
func (p *painter) pickClients() (shown []shownClient, hidden int) {
	inWitness, inWindow, probes := map[string]bool{}, map[string]bool{}, map[string]bool{}
	for i := range p.has {
		op := &p.Ops[i]
		if op.Kind == history.Probe {
			probes[op.Client] = true
		}
		if op.Kind != history.Fault {
			inWindow[op.Client] = true
			if slices.Contains(p.steps, i) {
				inWitness[op.Client] = true
			}
		}
	}
	room := maxClients - len(inWitness)
	for _, c := range p.Clients {
		switch {
		case inWitness[c.Name]:
			shown = append(shown, shownClient{Client: c, probe: probes[c.Name]})
		case inWindow[c.Name] && room > 0:
			room--
			shown = append(shown, shownClient{Client: c, minor: len(inWitness) > 1 || probes[c.Name], probe: probes[c.Name]})
		case inWindow[c.Name]:
			hidden++
		}
	}
	return shown, hidden
}

// wants reports whether to draw something that lasts for s and comes of the given
// operations. What was in force as the finding began is drawn however old it is.
func (p *painter) wants(s timeline.Span, ops ...int) bool {
	if slices.ContainsFunc(ops, func(i int) bool { return p.has[i] }) {
		return true
	}
	if p.spare > 0 && s.Meets(instant(p.finding.From)) {
		p.spare--
		return true
	}
	return false
}

func instant(t time.Duration) timeline.Span { return timeline.Span{From: t, To: t} }

// mark returns a mark that spans s, and stands for no operation.
func (p *painter) mark(kind string, s timeline.Span, title string, labels ...string) *mark {
	m := &mark{
		Kind: kind, From: s.From - p.opening.From, Labels: labels, Title: title,
		Op: timeline.None, Details: []string{during(s)},
	}
	if s.To != history.Never {
		m.To = new(s.To - p.opening.From)
	}
	return m
}

// opMark returns a mark that stands for operation i.
func (p *painter) opMark(kind string, i int, labels ...string) *mark {
	op := &p.Ops[i]
	m := p.mark(kind, p.Span(i), timeline.Phrase(op), labels...)
	m.Op = i
	m.Details = append(m.Details, details(op)...)
	place := slices.Index(p.steps, i)
	if place >= 0 && !p.numbered[i] {
		m.Step = place + 1
		m.Cause = i == p.finding.Culprit
		p.numbered[i] = true
	}
	messages := trafficDuring(op, p.finding.Trace.Messages, p.budget)
	if len(messages.Rows) > 0 {
		p.out.Messages[i] = messages
	}
	return m
}

// bands returns the marks that are drawn across every lane.
func (p *painter) bands() (marks []*mark) {
	for _, o := range p.Overlaps {
		if p.has[o.Second] {
			both := p.OverlapLabel(o)
			marks = append(marks, p.mark("overlap", o.Span, both, "overlap: "+both, "overlap"))
		}
	}
	// A lost update and an overlap have marks of their own.
	f := p.finding
	if f.LostUpdate == nil && f.Property != checker.Exclusion {
		span := timeline.Span{From: f.From, To: max(f.From, f.To)}
		marks = append(marks, p.mark("broken", span, terminal.Meaning(f.Property), adviceOn[f.Property].Band))
	}
	for n := 1; n < len(p.runs); n++ {
		gap := timeline.Span{From: p.end(f.History, n-1), To: p.Ops[p.runs[n][0]].Call}
		marks = append(marks, p.mark("gap", gap, "Operations that were called in this time are left out", "left out"))
	}
	return marks
}

// unplacedSteps marks the steps that belong to no lane, such as a fault of a node
// that never took this lock.
func (p *painter) unplacedSteps() (marks []*mark) {
	for _, i := range p.steps {
		if !p.numbered[i] {
			marks = append(marks, p.opMark("call", i, timeline.Phrase(&p.Ops[i])))
		}
	}
	return marks
}

func (p *painter) omissions(hiddenClients int) string {
	var parts []string
	if len(p.has) < p.total {
		parts = append(parts, fmt.Sprintf("This page has the %d operations nearest to the failure, of %d.", len(p.has), p.total))
	}
	if hiddenClients > 0 {
		parts = append(parts, fmt.Sprintf("Clients with no part in the story that have no lane here: %d.", hiddenClients))
	}
	hiddenSteps := len(p.finding.Witness) - len(p.steps)
	if hiddenSteps > 0 {
		parts = append(parts, fmt.Sprintf("Steps left out of the middle of the story: %d.", hiddenSteps))
	}
	return strings.Join(parts, " ")
}

// rejection tells of the first access that was turned away in the time that the page opens on.
func (p *painter) rejection() string {
	var near history.History
	for _, i := range slices.Concat(p.runs...) {
		op := p.Ops[i]
		if holds.IsAccess(&op) && p.Span(i).Meets(p.opening) {
			op.Client = timeline.Name(op.Client)
			near.Ops = append(near.Ops, op)
		}
	}
	if !slices.ContainsFunc(near.Ops, func(op history.Op) bool { return op.Outcome == history.No }) {
		return ""
	}
	return terminal.Rejections(near)
}
