package html

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/holds"
	"github.com/locksim/locksim/internal/report/timeline"
)

// client adds a client's lane, and returns its marks for the lock server's.
func (p *painter) client(c role) (leases []*mark) {
	var state, calls []*mark
	for _, i := range c.Waits {
		if p.wants(p.Span(i), i) {
			state = append(state, p.wait(i))
		}
	}
	for _, h := range c.Holds {
		if p.wants(h.Belief, h.Acquire, h.BeliefEnd, h.EndedBy) {
			state, leases = append(state, p.belief(h)...), append(leases, p.leases(h)...)
			// A short hold has no room for its token, which may be the whole point.
			if op := &p.Ops[h.Acquire]; op.Token != 0 && p.finding.Property == checker.Token {
				calls = append(calls, p.mark("call", timeline.Span{From: op.Return, To: op.Return}, sentence(op), fmt.Sprint("gets token ", op.Token)))
			}
		}
	}
	for _, i := range slices.Concat(c.Calls, c.Accesses) {
		if p.has[i] {
			calls = append(calls, p.call(i))
		}
	}
	for _, i := range c.Expires {
		if p.has[i] {
			leases = append(leases, p.opMark("expire", i, name(c.Name)+"'s session ends"))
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
	p.addLane(cmp.Or(name(c.Name), "Unnamed"), note, faults, state, calls)
	return leases
}

func (p *painter) faults(ops []int) (marks []*mark) {
	for _, i := range ops {
		if op := &p.Ops[i]; p.wants(p.Span(i), i) {
			marks = append(marks, p.opMark("fault", i, sentence(op), name(op.Fault)))
		}
	}
	return marks
}

func (p *painter) wait(i int) *mark {
	switch op := &p.Ops[i]; {
	case op.Outcome == history.OK && op.Token != 0:
		return p.opMark("wait", i, fmt.Sprint("waits for the lock, and gets token ", op.Token), fmt.Sprint("gets token ", op.Token), "waits")
	case op.Outcome == history.OK:
		return p.opMark("wait", i, "waits for the lock", "waits")
	case op.Outcome == history.No:
		return p.opMark("refused", i, "asks, and is refused", "refused")
	case op.Return == history.Never:
		return p.opMark("refused", i, "asks, and is never answered", "no answer")
	}
	return p.opMark("refused", i, "asks, and gives up not knowing", "gives up")
}

// belief splits a hold where its lease stops covering it.
func (p *painter) belief(h timeline.Hold) (marks []*mark) {
	op := &p.Ops[h.Acquire]
	who, what := name(op.Client), "the lock"
	if op.Shared {
		what = "a share of the lock"
	}
	covered := func(s timeline.Span) {
		marks = append(marks, p.mark("belief", s, who+" believes that it holds "+what+withToken(op),
			"believes it holds "+what+withToken(op), "holds"+withToken(op), strings.Trim(cmp.Or(withToken(op), "holds"), " ()"), "holds"))
	}
	rest := h.Belief
	for _, s := range h.Stale[:min(len(h.Stale), p.budget/10+1)] {
		if rest.From < s.From {
			covered(timeline.Span{From: rest.From, To: s.From})
		}
		marks = append(marks, p.mark("stale", s, who+" still believes that it holds "+what+", but its lease is over",
			"still believes it, but its lease is over", "still believes it", "stale"))
		rest.From = s.To
	}
	if rest.From < rest.To && len(h.Stale) <= p.budget/10+1 || len(marks) == 0 {
		covered(rest)
	}
	for _, m := range marks {
		m.Op, m.Details = h.Acquire, append(m.Details, facts(op)...)
	}
	return marks
}

func (p *painter) leases(h timeline.Hold) (marks []*mark) {
	op := &p.Ops[h.Acquire]
	whose := name(op.Client) + "'s lease"
	if until := holds.Claim(op); len(h.Live) == 0 && h.Ending == timeline.RanOut && until >= op.Call {
		late := whose + withToken(op) + " ran out before it heard of the grant"
		m := p.mark("lapsed", timeline.Span{From: op.Call, To: until}, late, late, whose)
		m.Op, m.Details = h.Acquire, append(m.Details, "The history does not say when in this time the server granted it.")
		return []*mark{m}
	}
	for n, s := range h.Live[:min(len(h.Live), p.budget/10+1)] {
		ending := h.Ending
		if n < len(h.Live)-1 {
			ending = timeline.RanOut
		}
		full := whose + withToken(op)
		if ending != timeline.Unended {
			full += ", until " + endings[ending]
		}
		m := p.mark("lease", s, full, full, whose+withToken(op), whose, name(op.Client))
		m.Op, m.Details = h.Acquire, append(m.Details, "This is the lease as the lock promised it, not a look inside the server.")
		marks = append(marks, m)
	}
	return marks
}

var endings = map[timeline.Ending]string{timeline.Released: "its release", timeline.RanOut: "it runs out", timeline.Expired: "its session ends"}

func (p *painter) call(i int) *mark {
	op := &p.Ops[i]
	kind, label := "call", string(op.Kind)+"s"
	switch {
	case isAccess(op) && op.Outcome == history.No:
		kind, label = "rejected", fmt.Sprintf("%s rejected%s", op.Kind, withToken(op))
	case op.Kind == history.Write || op.Kind == history.Read && op.Outcome == history.OK:
		kind, label = string(op.Kind), label+" "+value(op)
	case op.Kind == history.Stop:
		label = "stops believing"
	case op.Kind == history.Probe:
		if label = "tests the lock"; op.Outcome == history.No {
			label = "waits in vain"
		}
	case op.Outcome == history.No:
		label += ": not held"
	}
	if op.Outcome == history.Unknown && op.Kind != history.Probe {
		label += ": outcome unknown"
	}
	return p.opMark(kind, i, label)
}
