package lesson

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/report/timeline"
	"github.com/locksim/locksim/internal/schedule"
)

// chart lays the run out. The probe, which the engine adds at the end of every
// case, is left in only where the step is about progress, and never its last read.
func (r Run) chart() *timeline.Chart {
	h := r.History
	_, aboutProgress := r.Expect[checker.Progress]
	h.Ops = slices.DeleteFunc(slices.Clone(h.Ops), func(op history.Op) bool {
		return cmp.Or(op.Node, op.Client) == schedule.ProbeName && (!aboutProgress || op.Kind == history.Read)
	})
	first := slices.IndexFunc(h.Ops, func(op history.Op) bool { return op.Kind == history.Acquire })
	return timeline.New(h, h.Ops[first].Lock)
}

// An Event is one thing that happened in a run.
type Event struct {
	At   time.Duration
	Text string
}

// Account tells the run, a line for each event.
func (r Run) Account() string {
	var out strings.Builder
	for _, e := range r.Events() {
		fmt.Fprintf(&out, "%5.1fs  %s\n", e.At.Seconds(), e.Text)
	}
	return out.String()
}

// Events returns the run's events in order.
func (r Run) Events() []Event {
	c := r.chart()
	var events []Event
	failing := map[string]bool{} // a client that keeps trying is told of once
	for i := range c.Ops {
		op, again := &c.Ops[i], false
		if op.Kind == history.Acquire {
			failed := op.Outcome == history.Unknown
			again, failing[op.Client] = failed && failing[op.Client], failed
		}
		if e := tell(op); e.Text != "" && !again {
			events = append(events, e)
		}
	}
	for _, client := range c.Clients {
		for _, hold := range client.Holds {
			noticed := hold.BeliefEnd != timeline.None && c.Ops[hold.BeliefEnd].Kind == history.Stop
			if hold.Ending == timeline.RanOut && len(hold.Live) > 0 && !noticed {
				events = append(events, Event{hold.Live[len(hold.Live)-1].To, client.Name + "'s lease ran out"})
			}
		}
	}
	slices.SortStableFunc(events, func(a, b Event) int { return cmp.Compare(a.At, b.At) })
	return events
}

// tell puts an operation into words, or into none if it is routine.
func tell(op *history.Op) Event {
	who, ok, token := op.Client, op.Outcome == history.OK, ""
	if op.Token != 0 {
		token = fmt.Sprintf(", with token %d", op.Token)
	}
	switch access := op.Kind == history.Read || op.Kind == history.Write; {
	case op.Kind == history.Fault && op.Return-op.Call >= time.Second/10:
		return Event{op.Call, fmt.Sprintf("%s until %.1fs", op.Text, op.Return.Seconds())}
	case op.Kind == history.Fault:
		return Event{op.Call, op.Text}
	case op.Kind == history.Acquire && ok && op.Until != 0 && op.Until < op.Return:
		return Event{op.Return, fmt.Sprintf("%s heard of the grant that it had asked for at %.1fs%s", who, op.Call.Seconds(), token)}
	case op.Kind == history.Acquire && ok:
		return Event{op.Return, who + " was granted the lock" + token}
	case op.Kind == history.Acquire && op.Outcome == history.Unknown:
		return Event{op.Return, who + "'s acquire failed"}
	case op.Kind == history.Renew && ok:
		return Event{op.Return, who + " renewed its lease"}
	case op.Kind == history.Stop:
		return Event{op.Call, who + " stopped: " + op.Text}
	case op.Kind == history.Release && ok:
		return Event{op.Call, who + " released the lock"}
	case op.Kind == history.Release && op.Outcome == history.Done:
		return Event{op.Call, who + " called release"}
	case op.Kind == history.Release && op.Outcome == history.No:
		return Event{op.Return, who + "'s release found that it no longer held the lock"}
	case access && op.Outcome == history.No:
		return Event{op.Return, fmt.Sprintf("the resource rejected %s's %s%s", who, op.Kind, token)}
	case op.Kind == history.Read && ok:
		return Event{op.Return, fmt.Sprintf("%s read %s", who, cmp.Or(op.Text, fmt.Sprint(op.Value)))}
	case op.Kind == history.Write && ok:
		return Event{op.Return, fmt.Sprintf("%s wrote %s", who, cmp.Or(op.Text, fmt.Sprint(op.Value)))}
	}
	return Event{}
}
