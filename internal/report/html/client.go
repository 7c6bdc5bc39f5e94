package html

import (
	"cmp"
	"slices"
	"strings"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/holds"
	"github.com/locksim/locksim/internal/report/timeline"
)

// client adds a client's lane. It returns the client's marks for the lane of the leases as promised.
func (p *painter) client(c shownClient) (leases []*mark) {
	var state, calls []*mark
	for _, i := range c.Waits {
		if p.wants(p.Span(i), i) {
			state = append(state, p.wait(i))
		}
	}
	for _, h := range c.Holds {
		if !p.wants(h.Belief, h.Acquire, h.BeliefEnd, h.EndedBy) {
			continue
		}
		state = append(state, p.belief(h)...)
		leases = append(leases, p.leases(h)...)
		// A short hold has no room for its token, which is what a finding on tokens is about.
		grant := &p.Ops[h.Acquire]
		if grant.Token != 0 && p.finding.Property == checker.Token {
			calls = append(calls, p.mark("call", instant(grant.Return), timeline.Phrase(grant), timeline.Label(grant)))
		}
	}
	for _, i := range slices.Concat(c.Calls, c.Accesses) {
		if p.has[i] {
			calls = append(calls, p.call(i))
		}
	}
	for _, i := range c.Expires {
		if p.has[i] {
			calls = append(calls, p.opMark("expire", i, timeline.Label(&p.Ops[i])))
		}
	}
	faults := p.faults(c.Faults)
	for _, m := range slices.Concat(faults, state, calls, leases) {
		m.Minor = c.minor && m.Step == 0
	}
	note := "client"
	if c.probe {
		note = "a new client, after every fault has ended"
	}
	p.addLane(cmp.Or(timeline.Name(c.Name), "Unnamed"), note, faults, state, calls)
	return leases
}

func (p *painter) faults(ops []int) (marks []*mark) {
	for _, i := range ops {
		if p.wants(p.Span(i), i) {
			marks = append(marks, p.opMark("fault", i, timeline.Phrase(&p.Ops[i]), timeline.Label(&p.Ops[i])))
		}
	}
	return marks
}

// wait marks an acquire, from its call to its answer.
func (p *painter) wait(i int) *mark {
	answer := timeline.Label(&p.Ops[i])
	if p.Ops[i].Outcome != history.OK {
		return p.opMark("refused", i, timeline.KeyWait+", then "+answer, answer)
	}
	return p.opMark("wait", i, timeline.KeyWait+", then "+answer, answer, timeline.KeyWait)
}

// call marks any call but an acquire, or a stop.
func (p *painter) call(i int) *mark {
	op := &p.Ops[i]
	kind := "call"
	switch {
	case holds.IsAccess(op) && op.Outcome == history.No:
		kind = "rejected"
	case op.Kind == history.Write:
		kind = "write"
	case op.Kind == history.Read && op.Outcome == history.OK:
		kind = "read"
	}
	return p.opMark(kind, i, timeline.Label(op))
}

// maxSpans bounds the pieces in which one hold's belief, or its lease, is drawn.
func (p *painter) maxSpans() int { return p.budget/10 + 1 }

// belief splits a hold where its lease stops covering it.
func (p *painter) belief(h timeline.Hold) (marks []*mark) {
	op := &p.Ops[h.Acquire]
	who, what, token := timeline.Name(op.Client), "the lock", timeline.TokenSuffix(op)
	if op.Shared {
		what = "a share of the lock"
	}
	covered := func(s timeline.Span) *mark {
		return p.mark("belief", s, who+" believes that it holds "+what+token,
			"believes it holds "+what+token, "holds"+token, strings.Trim(cmp.Or(token, "holds"), " ()"), "holds")
	}
	rest := h.Belief
	stale := h.Stale[:min(len(h.Stale), p.maxSpans())]
	for _, s := range stale {
		if rest.From < s.From {
			marks = append(marks, covered(timeline.Span{From: rest.From, To: s.From}))
		}
		marks = append(marks, p.mark("stale", s, who+" still believes that it holds "+what+", but its lease is over",
			timeline.KeyStale, "no lease"))
		rest.From = s.To
	}
	// If some stale spans were left out, the rest is not known to be covered.
	restIsCovered := rest.From < rest.To && len(stale) == len(h.Stale)
	if restIsCovered || len(marks) == 0 {
		marks = append(marks, covered(rest))
	}
	for _, m := range marks {
		m.Op = h.Acquire
		m.Details = append(m.Details, details(op)...)
	}
	return marks
}

// leases marks the times in which a hold's lease was live.
func (p *painter) leases(h timeline.Hold) (marks []*mark) {
	op := &p.Ops[h.Acquire]
	whose := timeline.Name(op.Client) + "'s lease"
	withToken := whose + timeline.TokenSuffix(op)
	claimed := timeline.Span{From: op.Call, To: holds.Claim(op)}
	if len(h.Live) == 0 && h.Ending == timeline.RanOut && claimed.From <= claimed.To {
		late := withToken + " ran out before it heard of the grant"
		m := p.mark("lapsed", claimed, late, late, whose)
		m.Op = h.Acquire
		m.Details = append(m.Details, "The history does not say when in this time the server granted it.")
		return []*mark{m}
	}
	for n, s := range h.Live[:min(len(h.Live), p.maxSpans())] {
		ending := h.Ending
		if n < len(h.Live)-1 {
			ending = timeline.RanOut
		}
		m := p.mark("lease", s, withToken, withToken, whose, timeline.Name(op.Client))
		m.Op = h.Acquire
		if ending != timeline.Unended {
			until := timeline.Name(op.Client) + timeline.TokenSuffix(op) + ", until its " + ending.Label()
			m.Labels = slices.Insert(m.Labels, 0, until)
			m.Details = append(m.Details, "The lock was promised to "+until+".")
		}
		m.Details = append(m.Details, "This is the lease as the lock promised it, not a look inside the server.")
		marks = append(marks, m)
	}
	return marks
}
