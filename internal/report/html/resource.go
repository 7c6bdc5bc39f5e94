package html

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/report/timeline"
)

// A landing is an access, and the time by which the resource had seen it.
type landing struct {
	op int
	at time.Duration
}

// resource adds the lane of the protected resource. Nothing is drawn across a gap
// in the window, where it may have been written.
func (p *painter) resource() {
	var events, values, fences []*mark
	for n, run := range p.runs {
		landings, end := p.landings(run), p.end(p.finding.History, n)
		events = append(events, p.arrivals(landings)...)
		values = append(values, p.values(landings, end)...)
		fences = append(fences, p.fences(landings, end)...)
	}
	p.addLane("Resource", "the data that the lock protects", events, values, fences)
}

// landings leaves out the accesses that may never have arrived.
func (p *painter) landings(run []int) (landings []landing) {
	for _, i := range run {
		op := &p.Ops[i]
		if !isAccess(op) {
			continue
		}
		at := op.Return
		if op.Outcome == history.Unknown {
			at = history.Never
		}
		// A write whose reply was late or lost had landed when its value was first read.
		if op.Kind == history.Write && op.Outcome != history.No {
			for _, j := range run {
				if read := &p.Ops[j]; read.Kind == history.Read && read.Outcome == history.OK && read.Value == op.Value && read.Return >= op.Call {
					at = min(at, max(read.Call, op.Call))
				}
			}
		}
		if at != history.Never {
			landings = append(landings, landing{i, at})
		}
	}
	slices.SortStableFunc(landings, func(a, b landing) int { return cmp.Compare(a.at, b.at) })
	return landings
}

func (p *painter) arrivals(landings []landing) (marks []*mark) {
	for _, l := range landings {
		op := &p.Ops[l.op]
		kind, label := "write", name(op.Client)+"'s write"
		switch n := slices.IndexFunc(p.losses, func(loss timeline.Loss) bool { return loss.Over == l.op }); {
		case op.Outcome == history.No:
			kind, label = "rejected", fmt.Sprintf("rejects %s's %s%s", name(op.Client), op.Kind, withToken(op))
		case op.Kind == history.Read:
			continue
		case n >= 0:
			kind, label = "lost", fmt.Sprintf("lost update: %s overwrites %s", name(op.Client), name(p.Ops[p.losses[n].Lost].Client))
		}
		m := p.mark(kind, timeline.Span{From: l.at, To: l.at}, label, label)
		m.Op, m.Details = l.op, append([]string{"By " + seconds(l.at) + ".", sentence(op) + "."}, facts(op)...)
		marks = append(marks, m)
	}
	return marks
}

// changes makes a span of each landing, up to the next or to end.
func changes(landings []landing, end time.Duration, draw func(i int, s timeline.Span) *mark) (marks []*mark) {
	for n, l := range landings {
		s := timeline.Span{From: l.at, To: max(l.at, end)}
		if n+1 < len(landings) {
			s.To = landings[n+1].at
		}
		marks = append(marks, draw(l.op, s))
	}
	return marks
}

func (p *painter) values(landings []landing, end time.Duration) []*mark {
	var kept []landing
	for _, l := range landings {
		if op := &p.Ops[l.op]; op.Outcome != history.No && (op.Kind == history.Write || len(kept) == 0) {
			kept = append(kept, l)
		}
	}
	return changes(kept, end, func(i int, s timeline.Span) *mark {
		op := &p.Ops[i]
		is, by := "value "+value(op), ", from "+name(op.Client)
		switch {
		case op.Kind == history.Read:
			by = ""
		case slices.ContainsFunc(p.losses, func(loss timeline.Loss) bool { return loss.Lost == i }):
			return p.mark("doomed", s, "The resource has "+is+by+". This update will be lost", is+by+": will be lost", is+by, value(op))
		}
		return p.mark("value", s, "The resource has "+is+by, is+by, is, value(op))
	})
}

func (p *painter) fences(landings []landing, end time.Duration) []*mark {
	var kept []landing
	var highest int64
	for _, l := range landings {
		if op := &p.Ops[l.op]; op.Outcome != history.No && op.Token > highest {
			kept, highest = append(kept, l), op.Token
		}
	}
	return changes(kept, end, func(i int, s timeline.Span) *mark {
		token := fmt.Sprint(p.Ops[i].Token)
		return p.mark("fence", s, "The highest fencing token that has reached the resource is "+token, "highest token seen: "+token, "token "+token, token)
	})
}
