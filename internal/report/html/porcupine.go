package html

import (
	"context"
	"fmt"
	"html"
	"slices"
	"strings"

	"github.com/anishathalye/porcupine"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/check/decide"
	"github.com/locksim/locksim/internal/holds"
	"github.com/locksim/locksim/internal/report/timeline"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/text"
	"github.com/locksim/locksim/model"
)

// Limits on porcupine's view: its operations, the steps and the bytes of its search,
// and the bytes of its page. Time is not among them, so that the page is the same on any machine.
const (
	maxViewOps    = 300
	maxViewSteps  = 400_000
	maxViewMemory = 256 << 20
	maxViewSize   = 250_000
)

// A porcupineView is porcupine's own page on a finding, or a Note on why there is none.
type porcupineView struct{ Page, Note string }

// A modelFunc is one of package model's functions.
type modelFunc func(history.History) (porcupine.Model, []porcupine.Operation)

// modelOf returns the model that f fails, or nil if f's property has none.
func modelOf(f checker.Finding) modelFunc {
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
	case f.Property == checker.Notice:
		return model.Notice
	case f.Property == checker.Retention:
		return model.Retention
	}
	return nil
}

// newPorcupineView shows the whole history of f's lock if it is short enough, and otherwise an excerpt.
func newPorcupineView(f *search.Finding) porcupineView {
	build := modelOf(f.Finding)
	if build == nil {
		return porcupineView{Note: "This property is read from the history's own marks. " +
			"It is not a porcupine model, so porcupine has no view of it."}
	}
	whole := pick(f, func(op *history.Op) bool { return op.Lock == f.Lock || op.Kind == history.Expire })
	page := visualise(f, build, whole)
	if page != "" {
		return porcupineView{Page: page}
	}
	page = visualise(f, build, storyOps(withGrants(f)))
	if page != "" {
		return porcupineView{Page: page, Note: "The history is too long to show whole. " +
			"These are the grants in the story, which fail the model on their own."}
	}
	return porcupineView{Note: "The part of the history that fails the model is too large for porcupine to draw."}
}

// pick returns the operations that pass, without faults. It stops at one more than a view can show.
func pick(f *search.Finding, passes func(*history.Op) bool) (ops []history.Op) {
	for i := 0; i < len(f.History.Ops) && len(ops) <= maxViewOps; i++ {
		op := &f.History.Ops[i]
		if op.Kind != history.Fault && passes(op) {
			ops = append(ops, *op)
		}
	}
	return ops
}

// withGrants returns f with a grant on each read and write, if its witness has one
// with no grant. Such a write builds on its client's last read, which in an excerpt
// could be another read than in the whole history.
func withGrants(f *search.Finding) *search.Finding {
	ops := f.History.Ops
	if !slices.ContainsFunc(f.Witness, func(i int) bool { return holds.IsAccess(&ops[i]) && ops[i].Grant == "" }) {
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

// storyOps keeps the witness's grants, and all that could excuse them: their
// sessions' endings, and the writes whose values they read. Leaving the rest out
// can mend a history but never break one.
func storyOps(f *search.Finding) []history.Op {
	grants, clients, cited := map[string]bool{}, map[string]bool{}, map[*history.Op]bool{}
	for _, i := range f.Witness {
		op := &f.History.Ops[i]
		grants[op.Grant] = op.Grant != ""
		clients[op.Client] = true
		cited[op] = true
	}
	own := func(op *history.Op) bool {
		inStory := cited[op] || grants[op.Grant]
		return inStory && op.Lock == f.Lock
	}
	ops := pick(f, func(op *history.Op) bool { return own(op) && op.Kind != history.Expire })
	if len(ops) == 0 {
		return nil
	}
	values, from := map[int64]bool{}, ops[0].Call
	for _, op := range ops {
		from = min(from, op.Call)
		if holds.IsAccess(&op) {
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
		endedEarlier := op.Return < from && op.Outcome != history.Unknown
		return op.Kind == history.Expire && clients[op.Client] && !endedEarlier && f.Property != checker.Data
	})
	return slices.Concat(ops, sources, expires)
}

// visualise returns porcupine's page, or nothing unless ops are few and fail the model.
func visualise(f *search.Finding, build modelFunc, ops []history.Op) string {
	if len(ops) == 0 || len(ops) > maxViewOps {
		return ""
	}
	// The faults are no steps of any model, but they bound what notice and retention ask of a hold.
	withFaults := slices.Clone(ops)
	for i := range f.History.Ops {
		if f.History.Ops[i].Kind == history.Fault {
			withFaults = append(withFaults, f.History.Ops[i])
		}
	}
	m, operations := build(history.History{Ops: withFaults})
	budget := decide.Budget{Steps: maxViewSteps, Memory: maxViewMemory}
	if budget.Search(context.Background(), m, operations) != decide.Broken {
		return ""
	}
	info := decide.Linearizations(m, operations)
	info.AddAnnotations(faultNotes(f, ops))
	var page strings.Builder
	err := porcupine.Visualize(asText(m), info, &page)
	if err != nil || page.Len() > maxViewSize {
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

// faultNotes returns an annotation for each of the first faults that were in force during ops.
func faultNotes(f *search.Finding, ops []history.Op) (notes []porcupine.Annotation) {
	shown := timeline.Span{From: ops[0].Call, To: ops[0].Call}
	for _, op := range ops {
		shown = timeline.Span{From: min(shown.From, op.Call), To: max(shown.To, op.Return)}
	}
	for i := 0; i < len(f.History.Ops) && len(notes) < maxSteps; i++ {
		op := &f.History.Ops[i]
		if op.Kind == history.Fault && shown.Meets(timeline.Span{From: op.Call, To: op.Return}) {
			notes = append(notes, porcupine.Annotation{
				Tag:         strings.TrimSpace(timeline.Name(op.Client) + " " + timeline.Name(op.Fault)),
				Start:       int64(op.Call),
				End:         int64(min(op.Return, shown.To)),
				Description: timeline.Name(op.Fault),
				Details:     timeline.Phrase(op),
			})
		}
	}
	return notes
}
