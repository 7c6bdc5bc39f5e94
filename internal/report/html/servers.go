package html

import (
	"slices"

	"github.com/locksim/locksim/internal/report/timeline"
	"github.com/locksim/locksim/internal/trace"
)

// servers adds a lane for each server and member whose state was read. If none
// was, it adds one lane with the leases as they were promised.
func (p *painter) servers(leases []*mark) {
	x := p.trace
	faults := map[int][]int{} // by lane
	for _, i := range p.ServerFaults {
		struck := x.laneStruck(&p.Ops[i])
		faults[struck] = append(faults[struck], i)
	}
	messages := map[int][]*mark{} // by lane
	if p.finding.blame.message != trace.None {
		m := &x.Messages[p.finding.blame.message]
		messages[slices.IndexFunc(x.Lanes, func(l trace.Lane) bool { return l.Server == m.Server })] = []*mark{p.blamedMessage(m)}
	}
	if len(x.Lanes) == 0 {
		p.addLane("Lock server", "whose lease was live, as promised", p.faults(faults[trace.None]), messages[trace.None], leases)
		return
	}
	for n, l := range x.Lanes {
		p.out.Lanes = append(p.out.Lanes, &lane{
			Name: timeline.Name(l.Name()), Note: laneNote(x, n), State: new(n),
			Tracks: withMarks([][]*mark{p.faults(faults[n]), messages[n]}),
		})
	}
	p.addLane("Other servers", "", p.faults(faults[trace.None]), messages[trace.None])
}

// laneNote says what the nth lane shows.
func laneNote(x *excerpt, n int) string {
	own := x.Lanes[n]
	isMember := func(l trace.Lane) bool { return l.Server == own.Server && l.Member != "" }
	switch {
	case !slices.ContainsFunc(x.Changes, func(c trace.Change) bool { return c.Lane == n }):
		return "it held nothing"
	case own.Member == "" && slices.ContainsFunc(x.Lanes, isMember):
		return "what the member in charge held"
	}
	return "what it held"
}

// blamedMessage marks the message that is the cause, from its sending to its arrival.
func (p *painter) blamedMessage(m *trace.Message) *mark {
	span := timeline.Span{From: m.Sent, To: m.Arrived}
	if m.Lost() {
		span.To = m.Sent
	}
	label := request(m)
	for _, word := range m.Marks() {
		label += ", " + word
	}
	out := p.mark("message", span, label, "the cause: "+label, label)
	out.Cause = true
	out.Details = append(out.Details, lineText(m))
	// The trace that findings share may be that of a replay which looked for another cause's source.
	traced := *m
	traced.Source = p.finding.cause.Source
	out.Details = append(out.Details, sentences(messageFacts(&traced))...)
	return out
}
