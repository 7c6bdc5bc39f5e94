// Package explain explains a break in plain sentences. It knows no protocol: all
// that it says comes from the history.
package explain

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/holds"
	"github.com/locksim/locksim/internal/text"
)

// A Story is an explanation, and the operations that it rests on.
type Story struct {
	Text string
	// Witness holds indices into the history's operations, sorted by call.
	Witness []int
	// Culprit is one of Witness, or holds.None.
	Culprit  int
	From, To time.Duration
}

// A teller builds a story.
type teller struct {
	*holds.Lock
	Story
	clock     *clock
	sentences []string
	lockNamed bool
}

// tell runs plot twice, because how many digits a time needs is known only once
// all the times are.
func tell(l *holds.Lock, plot func(*teller)) Story {
	c := &clock{}
	plot(&teller{Lock: l, Story: Story{Culprit: holds.None}, clock: c})
	c.settle()
	t := &teller{Lock: l, Story: Story{Culprit: holds.None}, clock: c}
	plot(t)
	t.Text = strings.Join(t.sentences, " ")
	slices.SortFunc(t.Witness, l.Compare)
	t.From, t.To = min(t.From, t.To, l.End), min(max(t.From, t.To), l.End)
	return t.Story
}

// say adds a sentence, given in parts and without its full stop.
func (t *teller) say(parts ...string) {
	t.sentences = append(t.sentences, strings.Join(parts, "")+".")
}

// cite returns operation i, and makes it part of the witness.
func (t *teller) cite(i int) *history.Op {
	if !t.cited(i) {
		t.Witness = append(t.Witness, i)
	}
	return &t.Ops[i]
}

func (t *teller) cited(i int) bool { return slices.Contains(t.Witness, i) }

// blame makes i the culprit, unless there is one already.
func (t *teller) blame(i int) {
	if t.Culprit == holds.None && i != holds.None {
		t.cite(i)
		t.Culprit = i
	}
}

func (t *teller) at(d time.Duration) string { return t.clock.format(d) }

// during says when something happened that is known only to an interval.
func (t *teller) during(op *history.Op) string {
	switch {
	case holds.End(op) == history.Never:
		return "at some time after " + t.at(op.Call)
	case op.Return-op.Call < 50*time.Millisecond:
		return "at " + t.at(op.Return)
	}
	return "between " + t.at(op.Call) + " and " + t.at(op.Return)
}

// theLock gives the lock's name the first time, if there are several.
func (t *teller) theLock() string {
	if t.lockNamed || len(t.Locks) < 2 || t.Name == "" {
		return "the lock"
	}
	t.lockNamed = true
	return "the lock " + quote(t.Name)
}

func who(op *history.Op) string { return plain(op.Client) }

func whose(op *history.Op) string { return who(op) + "'s" }

// maxText is the most characters of a user's text that go into a story.
const maxText = 160

// plain passes a user's text through, unless it could move a terminal's cursor
// or reorder the line: then it is quoted.
func plain(s string) string {
	if strings.ContainsFunc(s, func(r rune) bool { return !unicode.IsGraphic(r) || r == unicode.ReplacementChar }) {
		return quote(s)
	}
	return clip(s)
}

func quote(s string) string { return strconv.QuoteToGraphic(clip(s)) }

func clip(s string) string { return text.Shorten(s, maxText) }

// value is what a read or a write stands for.
func value(op *history.Op) string {
	shown := cmp.Or(op.Text, number(op.Value))
	if _, err := strconv.ParseFloat(shown, 64); err != nil {
		return quote(shown)
	}
	return clip(shown)
}

func number(n int64) string { return strconv.FormatInt(n, 10) }

// noun names one of a hold's later calls.
func noun(op *history.Op) string {
	switch op.Kind {
	case history.Acquire:
		return "re-entry"
	case history.Renew:
		return "renewal"
	}
	return string(op.Kind)
}

// because gives the error that a call returned, in brackets.
func because(op *history.Op) string {
	if op.Error == "" {
		return ""
	}
	return " (" + plain(op.Error) + ")"
}

// deeds are the clauses that say what a holder did with the lock.
type deeds []string

// list joins clauses with commas and a last "and", leaving out the empty ones.
func list(first string, did deeds, more ...string) string {
	clauses := slices.DeleteFunc(slices.Concat(deeds{first}, did, more), func(c string) bool { return c == "" })
	if n := len(clauses) - 1; n > 0 {
		return strings.Join(clauses[:n], ", ") + " and " + clauses[n]
	}
	return strings.Join(clauses, "")
}
