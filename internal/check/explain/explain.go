// Package explain explains a break in plain sentences. It knows no protocol: all
// that it says comes from the history.
package explain

import (
	"slices"
	"strings"
	"time"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/holds"
)

// A Story is an explanation, and the operations that it rests on.
type Story struct {
	Text string
	// Witness holds indices into the history's operations, sorted by call.
	Witness []int
	// Culprit is one of Witness, or holds.None.
	Culprit int
	// From and To are the span of time that matters.
	From, To time.Duration
	// Lost and Over are the two writes of a lost update: Over replaced Lost without
	// having seen it. Both are holds.None in a story of anything else.
	Lost, Over int
}

// A Teller tells the story of a break.
type Teller struct {
	// FactsOnly leaves out the guesses at what the server did, and names no culprit.
	FactsOnly bool
}

// An explainer builds a Story, one sentence at a time. Its methods that return a
// string return a clause for the caller's sentence. Those that "tell" add sentences.
type explainer struct {
	factsOnly bool
	*holds.Lock
	Story
	times     *timeFormat
	sentences []string
	lockNamed bool
}

func (t Teller) newExplainer(l *holds.Lock, times *timeFormat) *explainer {
	return &explainer{factsOnly: t.FactsOnly, Lock: l, Story: Story{Culprit: holds.None, Lost: holds.None, Over: holds.None}, times: times}
}

// explain returns the story that tell writes. It runs tell twice, because how many
// digits a time needs is known only once all the story's times are.
func (t Teller) explain(l *holds.Lock, tell func(*explainer)) Story {
	times := &timeFormat{}
	tell(t.newExplainer(l, times))
	times.chooseUnits()
	e := t.newExplainer(l, times)
	tell(e)
	e.Text = strings.Join(e.sentences, " ")
	slices.SortFunc(e.Witness, l.Compare)
	e.From, e.To = min(e.From, e.To, l.End), min(max(e.From, e.To), l.End)
	if t.FactsOnly {
		e.Culprit = holds.None
	}
	return e.Story
}

// say adds a sentence, given in parts and without its full stop.
func (e *explainer) say(parts ...string) {
	e.sentences = append(e.sentences, strings.Join(parts, "")+".")
}

// cite returns operation i, and makes it part of the witness.
func (e *explainer) cite(i int) *history.Op {
	if !e.cited(i) {
		e.Witness = append(e.Witness, i)
	}
	return &e.Ops[i]
}

func (e *explainer) cited(i int) bool { return slices.Contains(e.Witness, i) }

// blame makes i the culprit, unless there is one already or i is holds.None.
func (e *explainer) blame(i int) {
	if e.Culprit == holds.None && i != holds.None {
		e.cite(i)
		e.Culprit = i
	}
}

func (e *explainer) at(d time.Duration) string { return e.times.format(d) }

// during says when something happened that is known only to an interval.
func (e *explainer) during(op *history.Op) string {
	switch {
	case holds.End(op) == history.Never:
		return "at some time after " + e.at(op.Call)
	case op.Return-op.Call < 50*time.Millisecond:
		return "at " + e.at(op.Return)
	}
	return "between " + e.at(op.Call) + " and " + e.at(op.Return)
}

// theLock gives the lock's name the first time, if the history has several locks. Of a semaphore it says "a permit".
func (e *explainer) theLock() string {
	plain, named := "the lock", "the lock "
	if e.IsSemaphore() {
		plain, named = "a permit", "a permit of "
	}
	if e.lockNamed || len(e.Locks) < 2 || e.Name == "" {
		return plain
	}
	e.lockNamed = true
	return named + quote(e.Name)
}
