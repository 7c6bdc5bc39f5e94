package html

import (
	"fmt"
	"html"
	"slices"
	"strings"

	"github.com/anishathalye/porcupine"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/holds"
	"github.com/locksim/locksim/internal/report/timeline"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/text"
	"github.com/locksim/locksim/model"
)

// Limits on porcupine's view. Steps, not time, bound its search, so that the page
// is the same on any machine.
const (
	maxViewOps   = 300
	maxViewSteps = 200_000
	maxViewSize  = 250_000
)

// A porcupineView is porcupine's own page on a finding, or a Note on why there is none.
type porcupineView struct{ Page, Note string }

func modelOf(f checker.Finding) func(history.History) (porcupine.Model, []porcupine.Operation) {
	switch {
	case f.Property == checker.Exclusion:
		return model.Exclusion
	case f.Property == checker.Lease:
		return model.Lease
	case f.Property == checker.Token && f.Joint:
		return model.Joint
	case f.Property == checker.Token:
		return model.Token
	case f.Property == checker.Data:
		return model.Data
	}
	return nil
}

func newPorcupineView(f *search.Finding) porcupineView {
	build := modelOf(f.Finding)
	if build == nil {
		return porcupineView{Note: "This property is read from the history's own marks. It is not a porcupine model, so porcupine has no view of it."}
	}
	whole := pick(f, func(op *history.Op) bool { return op.Lock == f.Lock || op.Kind == history.Expire })
	if page := visualise(f, build, whole); page != "" {
		return porcupineView{Page: page}
	}
	if page := visualise(f, build, excerpt(withGrants(f))); page != "" {
		return porcupineView{page, "The history is too long to show whole. These are the grants in the story, which fail the model on their own."}
	}
	return porcupineView{Note: "The part of the history that fails the model is too large for porcupine to draw."}
}

// pick returns the operations that pass, or a few too many for a view.
func pick(f *search.Finding, passes func(*history.Op) bool) (ops []history.Op) {
	for i := 0; i < len(f.History.Ops) && len(ops) <= maxViewOps; i++ {
		if op := &f.History.Ops[i]; op.Kind != history.Fault && passes(op) {
			ops = append(ops, *op)
		}
	}
	return ops
}

// withGrants returns f with a grant on each read and write, if its story has one
// with none. Cut out of their history, those would build on other reads.
func withGrants(f *search.Finding) *search.Finding {
	ops := f.History.Ops
	if !slices.ContainsFunc(f.Witness, func(i int) bool { return timeline.IsAccess(&ops[i]) && ops[i].Grant == "" }) {
		return f
	}
	named := *f
	named.History.Ops = slices.Clone(ops)
	for _, l := range holds.New(ops).Locks {
		for _, a := range l.Accesses {
			named.History.Ops[a.Op] = l.InTurn(a)
		}
	}
	return &named
}

// excerpt keeps the witness's grants, and all that could excuse them: their
// sessions' endings, and the writes whose values they read. Leaving the rest out
// can mend a history but never break one.
func excerpt(f *search.Finding) []history.Op {
	grants, clients, cited := map[string]bool{}, map[string]bool{}, map[*history.Op]bool{}
	for _, i := range f.Witness {
		op := &f.History.Ops[i]
		grants[op.Grant], clients[op.Client], cited[op] = op.Grant != "", true, true
	}
	own := func(op *history.Op) bool { return op.Lock == f.Lock && (cited[op] || grants[op.Grant]) }
	ops := pick(f, func(op *history.Op) bool { return own(op) && op.Kind != history.Expire })
	if len(ops) == 0 {
		return nil
	}
	values, from := map[int64]bool{}, ops[0].Call
	for _, op := range ops {
		if from = min(from, op.Call); timeline.IsAccess(&op) {
			values[op.Value] = true
		}
	}
	sources := pick(f, func(op *history.Op) bool {
		return op.Kind == history.Write && op.Lock == f.Lock && values[op.Value] && !own(op)
	})
	for i := range sources {
		sources[i].Grant = fmt.Sprint("source ", i) // a plain write, which builds on nothing that was left out
	}
	expires := pick(f, func(op *history.Op) bool {
		over := op.Return < from && op.Outcome != history.Unknown
		return op.Kind == history.Expire && clients[op.Client] && !over && f.Property != checker.Data
	})
	return slices.Concat(ops, sources, expires)
}

// visualise returns porcupine's page, or nothing unless ops are few and fail the model.
func visualise(f *search.Finding, build func(history.History) (porcupine.Model, []porcupine.Operation), ops []history.Op) string {
	if len(ops) == 0 || len(ops) > maxViewOps {
		return ""
	}
	m, operations := build(history.History{Ops: ops})
	bounded, steps := m, 0
	bounded.Step = func(state, in, out any) (bool, any) {
		if steps++; steps > maxViewSteps {
			return false, state
		}
		return m.Step(state, in, out)
	}
	result, info := porcupine.CheckOperationsVerbose(bounded, operations, 0)
	if result != porcupine.Illegal || steps > maxViewSteps {
		return ""
	}
	// porcupine collects these from a map, in an order that differs from run to run.
	for _, partials := range info.PartialLinearizations() {
		slices.SortFunc(partials, slices.Compare)
	}
	info.AddAnnotations(faultNotes(f, ops))
	var page strings.Builder
	if err := porcupine.Visualize(asText(m), info, &page); err != nil || page.Len() > maxViewSize {
		return ""
	}
	return page.String()
}

// asText escapes states, which porcupine's page inserts as HTML. It inserts
// operations and annotations as text, so escaping those would show.
func asText(m porcupine.Model) porcupine.Model {
	safe := m
	safe.DescribeState = func(state any) string { return html.EscapeString(text.Clip(m.DescribeState(state), timeline.MaxText)) }
	safe.DescribeOperation = func(in, out any) string { return text.Clip(m.DescribeOperation(in, out), timeline.MaxText) }
	return safe
}

func faultNotes(f *search.Finding, ops []history.Op) (notes []porcupine.Annotation) {
	shown := timeline.Span{From: ops[0].Call, To: ops[0].Call}
	for _, op := range ops {
		shown = timeline.Span{From: min(shown.From, op.Call), To: max(shown.To, op.Return)}
	}
	for i := 0; i < len(f.History.Ops) && len(notes) < maxSteps; i++ {
		if op := &f.History.Ops[i]; op.Kind == history.Fault && shown.Meets(timeline.Span{From: op.Call, To: op.Return}) {
			notes = append(notes, porcupine.Annotation{
				Tag: strings.TrimSpace(timeline.Name(op.Client) + " " + timeline.Name(op.Fault)), Start: int64(op.Call), End: int64(min(op.Return, shown.To)),
				Description: timeline.Name(op.Fault), Details: timeline.Phrase(op),
			})
		}
	}
	return notes
}
