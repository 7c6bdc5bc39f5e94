package html

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/holds"
	"github.com/locksim/locksim/internal/report/timeline"
)

// An arrival is a read or a write, and the time by which the resource had seen it.
type arrival struct {
	op int
	at time.Duration
}

// resource adds the lane of the protected resource. Nothing is drawn across a gap
// in the window, where it may have been written.
func (p *painter) resource() {
	var events, values, fences []*mark
	for n, run := range p.runs {
		arrivals := p.arrivals(run)
		end := p.end(p.finding.History, n)
		events = append(events, p.writesAndRejections(arrivals)...)
		values = append(values, p.values(arrivals, end)...)
		fences = append(fences, p.fences(arrivals, end)...)
	}
	p.addLane("Resource", "the data that the lock protects", events, values, fences)
}

// arrivals returns a run's accesses in order of arrival, without those that may never have arrived.
func (p *painter) arrivals(run []int) (arrivals []arrival) {
	for _, i := range run {
		op := &p.Ops[i]
		if !holds.IsAccess(op) {
			continue
		}
		at := holds.End(op)
		// A write whose reply was late or lost had arrived when its value was first read.
		if op.Kind == history.Write && op.Outcome != history.No {
			at = min(at, p.firstRead(op, run))
		}
		if at != history.Never {
			arrivals = append(arrivals, arrival{i, at})
		}
	}
	slices.SortStableFunc(arrivals, func(a, b arrival) int { return cmp.Compare(a.at, b.at) })
	return arrivals
}

// firstRead returns when a read in run can first have seen the write's value, or history.Never.
func (p *painter) firstRead(write *history.Op, run []int) time.Duration {
	first := history.Never
	for _, i := range run {
		read := &p.Ops[i]
		sawValue := read.Kind == history.Read && read.Outcome == history.OK && read.Value == write.Value
		if sawValue && read.Return >= write.Call {
			first = min(first, max(read.Call, write.Call))
		}
	}
	return first
}

func (p *painter) writesAndRejections(arrivals []arrival) (marks []*mark) {
	for _, a := range arrivals {
		op := &p.Ops[a.op]
		who := timeline.Name(op.Client)
		loss := slices.IndexFunc(p.losses, func(l timeline.Loss) bool { return l.Over == a.op })
		kind, label := "write", who+"'s write"
		switch {
		case op.Outcome == history.No:
			kind, label = "rejected", who+"'s "+timeline.Label(op)
		case op.Kind == history.Read:
			continue
		case loss >= 0:
			loser := timeline.Name(p.Ops[p.losses[loss].Lost].Client)
			kind, label = "lost", timeline.KeyLoss+": "+who+" overwrites "+loser
		}
		m := p.mark(kind, instant(a.at), label, label)
		m.Op = a.op
		m.Details = append([]string{"By " + timeline.Seconds(a.at, 3) + ".", timeline.Phrase(op) + "."}, details(op)...)
		marks = append(marks, m)
	}
	return marks
}

// spansBetween draws a mark from each arrival to the next, and from the last to end.
func spansBetween(arrivals []arrival, end time.Duration, draw func(op int, s timeline.Span) *mark) (marks []*mark) {
	for n, a := range arrivals {
		s := timeline.Span{From: a.at, To: max(a.at, end)}
		if n+1 < len(arrivals) {
			s.To = arrivals[n+1].at
		}
		marks = append(marks, draw(a.op, s))
	}
	return marks
}

// values marks each value that the resource had. The first may be known only from a read.
func (p *painter) values(arrivals []arrival, end time.Duration) []*mark {
	var changes []arrival
	for _, a := range arrivals {
		op := &p.Ops[a.op]
		showsNewValue := op.Kind == history.Write || len(changes) == 0
		if showsNewValue && op.Outcome != history.No {
			changes = append(changes, a)
		}
	}
	return spansBetween(changes, end, func(i int, s timeline.Span) *mark {
		op := &p.Ops[i]
		value := timeline.Value(op)
		full := "value " + value
		if op.Kind == history.Write {
			full += ", from " + timeline.Name(op.Client)
		}
		if slices.ContainsFunc(p.losses, func(l timeline.Loss) bool { return l.Lost == i }) {
			return p.mark("doomed", s, "The resource has "+full+". This update will be lost", full+": will be lost", full, value)
		}
		return p.mark("value", s, "The resource has "+full, full, "value "+value, value)
	})
}

// fences marks the highest token that the resource had seen at each time.
func (p *painter) fences(arrivals []arrival, end time.Duration) []*mark {
	var rises []arrival
	var highest int64
	for _, a := range arrivals {
		op := &p.Ops[a.op]
		if op.Outcome != history.No && op.Token > highest {
			rises = append(rises, a)
			highest = op.Token
		}
	}
	return spansBetween(rises, end, func(i int, s timeline.Span) *mark {
		token := fmt.Sprint(p.Ops[i].Token)
		title := "The highest fencing token that has reached the resource is " + token
		return p.mark("fence", s, title, "highest token seen: "+token, "token "+token, token)
	})
}
