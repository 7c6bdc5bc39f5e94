package html

import (
	"cmp"
	"slices"
	"time"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/report/timeline"
)

const maxSteps = 40

// A window is the part of a history that a page has room for: the witness, and
// the operations that were called nearest to it.
type window struct {
	// steps is the operations of the story, in time order.
	steps []int
	// runs are stretches of operations with none left out, each in order of call.
	runs [][]int
	// has is the set of the window's operations. kept counts those in its runs, and total those of the whole chart.
	has         map[int]bool
	kept, total int
	// budget bounds each thing that the page lists.
	budget int
}

// storySteps returns the witness, or its two ends if it has more than limit operations, and the call that is to blame.
func storySteps(s *subject, limit int) []int {
	steps := slices.Clone(ends(s.Witness, limit/2))
	if s.blame.op != timeline.None && !slices.Contains(steps, s.blame.op) {
		steps = append(steps, s.blame.op)
	}
	ops := s.History.Ops
	slices.SortStableFunc(steps, func(i, j int) int { return cmp.Compare(moment(&ops[i]), moment(&ops[j])) })
	return steps
}

func newWindow(s *subject, budget int) window {
	order := s.Chart.Order
	w := window{steps: storySteps(s, min(budget, maxSteps)), has: map[int]bool{}, total: len(order), budget: budget}
	for _, i := range w.steps {
		w.has[i] = true
	}
	radius := budget / (2 * max(len(w.steps), 1))
	if len(order) <= budget {
		radius = len(order)
	}
	from, to := 0, 0
	for n, i := range order {
		if !w.has[i] {
			continue
		}
		if n-radius > to {
			w.add(order[from:to])
			from = n - radius
		}
		to = min(n+radius+1, len(order))
	}
	w.add(order[from:to])
	return w
}

// moment is when a step is said to happen: a grant counts from its answer.
func moment(op *history.Op) time.Duration {
	if op.Kind == history.Acquire && op.Outcome == history.OK {
		return op.Return
	}
	return op.Call
}

func (w *window) add(run []int) {
	if len(run) > 0 {
		w.runs = append(w.runs, run)
	}
	w.kept += len(run)
	for _, i := range run {
		w.has[i] = true
	}
}

// focus is the time on which the page opens: that of the story, and of what matters to the cause.
func (w *window) focus(s *subject) timeline.Span {
	times := []time.Duration{s.From, max(s.From, s.To)}
	if len(w.steps) > 0 {
		around := timeline.Around(s.History, w.steps)
		times = append(times, around.From, around.To)
	}
	for _, i := range s.blame.messages {
		times = append(times, s.Trace.Messages[i].Sent, s.Trace.Messages[i].Arrived)
	}
	for _, i := range s.blame.changes {
		times = append(times, s.Trace.Changes[i].At)
	}
	span := instant(s.From)
	for _, t := range times {
		if t != history.Never {
			span = timeline.Span{From: min(span.From, t), To: max(span.To, t)}
		}
	}
	return span
}

// end is the time up to which run n leaves no operation out.
func (w *window) end(h history.History, n int) time.Duration {
	if w.kept == w.total {
		return history.Never
	}
	return h.Ops[w.runs[n][len(w.runs[n])-1]].Call
}
