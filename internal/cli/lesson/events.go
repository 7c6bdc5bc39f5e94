package lesson

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/holds"
	"github.com/locksim/locksim/internal/report/timeline"
	"github.com/locksim/locksim/internal/schedule"
)

// chart lays the run out. The probe, which the engine adds at the end of every
// case, is left in only where the step is about it, and never its last read.
func (r Run) chart() *timeline.Chart {
	h := r.History
	h.Ops = slices.DeleteFunc(slices.Clone(h.Ops), func(op history.Op) bool {
		shown := r.isAboutProbe() && op.Kind != history.Read
		return holds.Node(&op) == schedule.ProbeName && !shown
	})
	if r.lock.AcquireAll != nil {
		return timeline.Across(h)
	}
	first := slices.IndexFunc(h.Ops, func(op history.Op) bool { return op.Kind == history.Acquire })
	return timeline.New(h, h.Ops[first].Lock)
}

// isAboutProbe reports whether the step is about progress, other than that of transfers, which a deadlock breaks.
func (r Run) isAboutProbe() bool {
	_, aboutProgress := r.Expect[checker.Progress]
	return aboutProgress && r.lock.AcquireAll == nil
}

// An Event is one thing that happened in a run.
type Event struct {
	At   time.Duration
	Text string
}

// EventLog tells the run, a line for each event.
func (r Run) EventLog() string {
	var out strings.Builder
	for _, e := range r.Events() {
		fmt.Fprintf(&out, "%6s  %s\n", timeline.Seconds(e.At, 1), e.Text)
	}
	return out.String()
}

// Events returns the run's events in order.
func (r Run) Events() []Event {
	c := r.chart()
	var events []Event
	failing := map[string]bool{} // the clients whose last acquire had an unknown outcome
	for i := range c.Ops {
		op := &c.Ops[i]
		repeated := false // a client that keeps trying is told of once
		if op.Kind == history.Acquire {
			failed := op.Outcome == history.Unknown
			repeated = failed && failing[op.Client]
			failing[op.Client] = failed
		}
		told := worthTelling(op) || checkMatters(c, i)
		if told && !repeated {
			events = append(events, eventOf(op))
		}
	}
	for _, client := range c.Clients {
		for _, hold := range client.Holds {
			noticed := hold.BeliefEnd != timeline.None && c.Ops[hold.BeliefEnd].Kind == history.Stop
			// A history does not have a watchdog's renewals, so it does not say when such a lease ran out.
			ranOut := hold.Ending == timeline.RanOut && !c.Ops[hold.Acquire].Renewed
			if ranOut && len(hold.Live) > 0 && !noticed {
				events = append(events, Event{hold.Live[len(hold.Live)-1].To, client.Name + "'s lease ran out"})
			}
		}
	}
	slices.SortStableFunc(events, func(a, b Event) int { return cmp.Compare(a.At, b.At) })
	return events
}

// worthTelling leaves out the operations that a lesson's reader can do without,
// such as each refusal of a client that polls.
func worthTelling(op *history.Op) bool {
	switch op.Kind {
	case history.Fault, history.Stop:
		return true
	case history.Acquire:
		return op.Outcome != history.No
	case history.Renew:
		return op.Outcome == history.OK
	case history.Release, history.Read, history.Write:
		return op.Outcome != history.Unknown
	}
	return false
}

// checkMatters reports whether operation i is a check that the reader needs. A yes
// matters if another had the lock by then. A no matters if it is the hold's
// first, unless the holder's stop tells of it.
func checkMatters(c *timeline.Chart, i int) bool {
	check := &c.Ops[i]
	if check.Kind != history.Check {
		return false
	}
	if check.Outcome == history.OK {
		return slices.ContainsFunc(c.Overlaps, func(o timeline.Overlap) bool {
			return c.Ops[o.First].Grant == check.Grant && o.From <= check.Call
		})
	}
	for j := range c.Ops {
		op := &c.Ops[j]
		earlierNo := op.Kind == history.Check && op.Outcome == history.No && j < i
		tellsOfLoss := earlierNo || op.Kind == history.Stop
		if tellsOfLoss && op.Grant == check.Grant {
			return false
		}
	}
	return check.Outcome == history.No
}

// eventOf dates a call by its answer, but a release by its call unless it found the lock gone.
func eventOf(op *history.Op) Event {
	e := Event{op.Return, timeline.Phrase(op)}
	released := op.Kind == history.Release && op.Outcome != history.No
	if released || op.Kind == history.Fault || op.Kind == history.Stop {
		e.At = op.Call
	}
	switch {
	case op.Kind == history.Fault && op.Return-op.Call >= time.Second/10:
		e.Text += " until " + timeline.Seconds(op.Return, 1)
	case timeline.GrantedTooLate(op):
		e.Text += "; it had asked at " + timeline.Seconds(op.Call, 1)
	}
	return e
}
