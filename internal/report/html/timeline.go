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
	"github.com/locksim/locksim/internal/trace"
)

const maxClients = 12

// A painter turns a window of a chart into a drawing.
type painter struct {
	*timeline.Chart
	window
	finding *subject
	trace   *excerpt
	// opening is the time that the page shows at first.
	opening timeline.Span
	origin  time.Duration
	out     drawing
	losses  []timeline.Loss
	// spare is how many more marks may be drawn for operations outside the window.
	spare int
	// numbered has the steps that a mark already stands for.
	numbered map[int]bool
}

// draw returns the drawing of a window. x is the excerpt of the finding's case.
func draw(s *subject, x *excerpt, w window) drawing {
	p := &painter{Chart: s.Chart, window: w, finding: s, trace: x, opening: w.focus(s), spare: w.budget / 10, numbered: map[int]bool{}}
	// The excerpt's marks count from zero. A case is short enough for that, though a history from elsewhere may not be.
	if len(x.Lanes) == 0 {
		p.origin = p.opening.From
	}
	p.out = drawing{
		Origin:   p.origin.Seconds(),
		Focus:    [2]time.Duration{p.opening.From - p.origin, p.opening.To - p.origin},
		Lanes:    []*lane{},
		Steps:    []step{},
		Messages: map[int]traffic{},
		Timed:    x.timed,
		Opening:  p.openingEvents(),
		Blamed:   x.blamed(s.blame),
		Changes:  append([]int{}, s.blame.changes...),
	}
	if s.LostUpdate != nil {
		p.losses = append(p.losses, *s.LostUpdate)
	}
	for _, loss := range p.Losses {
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
	p.servers(leases)
	p.resource()
	p.addLane("Elsewhere", "", p.unplacedSteps())
	for n, i := range w.steps {
		p.out.Steps = append(p.out.Steps, p.step(n+1, i))
	}
	p.out.Omitted, p.out.Fence = p.omissions(hidden), p.rejection()
	return p.out
}

func (p *painter) step(number, i int) step {
	op := &p.Ops[i]
	s := step{Number: number, When: timeline.Seconds(moment(op), 3), What: timeline.Phrase(op), Cause: i == p.finding.blame.op}
	at := moment(op).Truncate(stampSlack)
	if moment(op) == op.Call {
		at-- // before the call's own messages
	}
	if op.Kind != history.Fault {
		s.At = &at
	}
	return s
}

// openingEvents returns the events that matter to the cause, the requests that made its changes, and
// the last of each step's. If none matters to the cause, it has the first two and the last two of each step's.
func (p *painter) openingEvents() []int {
	x, b := p.trace, p.finding.blame
	opening := x.mattering(b)
	explained := len(opening) > 0
	for _, i := range b.changes {
		opening = append(opening, x.eventsOf(x.Changes[i].By)...)
	}
	for _, op := range p.steps {
		own := slices.DeleteFunc(slices.Clone(x.messagesOf(op)), func(i int) bool { return x.Messages[i].Call == trace.Background })
		notable := slices.DeleteFunc(x.eventsOf(own...), func(n int) bool { return x.Events[n].Routine })
		if explained {
			notable = notable[max(len(notable)-1, 0):]
		}
		opening = append(opening, ends(notable, 2)...)
	}
	return opening
}

// addLane adds a lane with those of the tracks that have marks, if any has.
func (p *painter) addLane(title, note string, tracks ...[]*mark) {
	tracks = withMarks(tracks)
	if len(tracks) > 0 {
		p.out.Lanes = append(p.out.Lanes, &lane{Name: title, Note: note, Tracks: tracks})
	}
}

// A shownClient is a client that gets a lane.
type shownClient struct {
	*timeline.Client
	// minor says that the lane is hidden at first, and probe that the client is the probe.
	minor, probe bool
}

// pickClients picks the story's clients, and then others in the window while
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
	for _, i := range p.finding.blame.messages {
		inWitness[p.trace.Messages[i].Client] = true
	}
	// A story of one client and no cause may need the others to make sense.
	enough := len(inWitness) > 1 || p.finding.cause != nil
	room := maxClients - len(inWitness)
	for _, c := range p.Clients {
		switch {
		case inWitness[c.Name]:
			shown = append(shown, shownClient{Client: c, probe: probes[c.Name]})
		case inWindow[c.Name] && room > 0:
			room--
			shown = append(shown, shownClient{Client: c, minor: enough || probes[c.Name], probe: probes[c.Name]})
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

// mark is newMark for a mark whose times count from the drawing's origin.
func (p *painter) mark(kind string, s timeline.Span, title string, labels ...string) *mark {
	m := newMark(kind, s, title, labels...)
	m.From -= p.origin
	if m.To != nil {
		*m.To -= p.origin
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
		m.Cause = i == p.finding.blame.op
		p.numbered[i] = true
	}
	messages := p.trace.trafficOf(i)
	if len(messages.Events)+messages.Omitted > 0 {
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
		marks = append(marks, p.mark("broken", span, terminal.MeaningOf(f.Finding.Finding, f.History), adviceFor(f.Finding.Finding).Band))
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
	if p.kept < p.total {
		parts = append(parts, fmt.Sprintf("This page has the %d operations nearest to the failure, of %d.", p.kept, p.total))
	}
	if hiddenClients > 0 {
		parts = append(parts, fmt.Sprintf("Clients with no part in the story that have no lane here: %d.", hiddenClients))
	}
	hiddenSteps := len(p.finding.Witness) - len(p.steps)
	if hiddenSteps > 0 {
		parts = append(parts, fmt.Sprintf("Steps left out of the middle of the story: %d.", hiddenSteps))
	}
	return strings.Join(append(parts, p.trace.omitted...), " ")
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
