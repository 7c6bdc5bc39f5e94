package html

import (
	"cmp"
	"slices"
	"time"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/report/timeline"
	"github.com/locksim/locksim/internal/search"
)

const maxSteps = 40

// A window is the part of a history that a page has room for: the witness, and
// the operations that were called nearest to it.
type window struct {
	// steps is the witness, or its two ends and its culprit if it is very long.
	steps []int
	// runs are stretches of operations with none left out, each in order of call.
	runs [][]int
	// has is the set of the window's operations, and total counts those of the whole chart.
	has   map[int]bool
	total int
	// budget bounds each thing that the page lists.
	budget int
}

func newWindow(f *search.Finding, order []int, budget int) window {
	w := window{has: map[int]bool{}, total: len(order), budget: budget}
	half := min(budget, maxSteps) / 2
	for n, i := range f.Witness {
		if n <= half || n >= len(f.Witness)-half || i == f.Culprit {
			w.steps = append(w.steps, i)
			w.has[i] = true
		}
	}
	ops := f.History.Ops
	slices.SortStableFunc(w.steps, func(i, j int) int { return cmp.Compare(moment(&ops[i]), moment(&ops[j])) })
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
	for _, i := range run {
		w.has[i] = true
	}
}

// focus is the time on which the page opens.
func (w *window) focus(f *search.Finding) timeline.Span {
	s := instant(f.From)
	if f.To != history.Never {
		s.To = max(f.From, f.To)
	}
	if len(w.steps) > 0 {
		around := timeline.Around(f.History, w.steps)
		s = timeline.Span{From: min(s.From, around.From), To: max(s.To, around.To)}
	}
	return s
}

// end is the time up to which run n leaves no operation out.
func (w *window) end(h history.History, n int) time.Duration {
	if len(w.has) == w.total {
		return history.Never
	}
	return h.Ops[w.runs[n][len(w.runs[n])-1]].Call
}
