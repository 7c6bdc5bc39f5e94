package cause

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/locksim/locksim/internal/holds"
	"github.com/locksim/locksim/internal/trace"
)

// A diagnosis is a Cause under way.
type diagnosis struct {
	mechanism Mechanism
	// id has the parts of the id after the mechanism. Each must be the same whichever faults expose the bug.
	id []string

	client string
	call   trace.Call
	op     int
	index  int // of the message
	// missing stands for the message where index is none, as for one that was never written.
	missing string
	source  []string
	// sourceOf is the request whose source is the cause's, or nil.
	sourceOf *trace.Message
	at       time.Duration

	story []string
	// headline and remedy, if set, replace the mechanism's. server is the one whose settings may be the remedy.
	headline, remedy, server string
	messages                 []int
	changes                  []*trace.Change
	trial                    Trial
}

// blame begins a diagnosis of a request that did harm. Its call and its verb are part of the id.
func (a *analysis) blame(mechanism Mechanism, i int) *diagnosis {
	m := a.message(i)
	d := &diagnosis{mechanism: mechanism, id: []string{string(m.Call), m.Verb}, client: m.Client, call: m.Call, op: m.Op, at: m.Arrived}
	d.setMessage(a, i)
	return d
}

// blameCall begins a diagnosis of a call. Request i, which may be none, shows what was wrong,
// but another fault could make that another request, so only the call is part of the id.
func (a *analysis) blameCall(mechanism Mechanism, op, i int) *diagnosis {
	call := trace.Call(a.Ops[op].Kind)
	d := &diagnosis{mechanism: mechanism, id: []string{string(call)}, client: a.Ops[op].Client, call: call, op: op, at: a.Ops[op].Call}
	d.setMessage(a, i)
	if i != none && !a.message(i).Lost() {
		d.at = a.message(i).Arrived
	}
	return d
}

// blameBackground begins a diagnosis of what a lock does by itself for a hold.
func (a *analysis) blameBackground(mechanism Mechanism, h *holds.Hold, i int) *diagnosis {
	d := &diagnosis{mechanism: mechanism, client: a.acquire(h).Client, call: trace.Background, op: h.Acquire}
	d.setMessage(a, i)
	return d
}

func (d *diagnosis) setMessage(a *analysis, i int) {
	d.index, d.source, d.sourceOf = i, nil, nil
	if i != none {
		d.source, d.sourceOf = a.message(i).Source, a.message(i)
		d.show(i)
	}
}

// setMissing blames a request that was never written. Its source is that of the same call's
// commands at other times, if there were any.
func (d *diagnosis) setMissing(a *analysis, purpose string, c *trace.Change) {
	d.index, d.missing = none, fmt.Sprintf("(no request to %s the %s)", purpose, a.entryOn(c))
	i := slices.IndexFunc(a.trace.Messages, func(m trace.Message) bool { return m.Call == d.call && m.Kind == trace.Command })
	d.source, d.sourceOf = nil, nil
	if i != none {
		d.source, d.sourceOf = a.message(i).Source, a.message(i)
	}
}

// blameOwner blames an owner's value that two holds share, which is the same bug whichever request shows it.
func (d *diagnosis) blameOwner() { d.mechanism, d.id, d.remedy = ReusedOwner, nil, "" }

// say adds a sentence, without its full stop.
func (d *diagnosis) say(format string, args ...any) {
	d.story = append(d.story, fmt.Sprintf(format, args...)+".")
}

// show adds messages to those that matter. Any may be none.
func (d *diagnosis) show(messages ...int) { d.messages = append(d.messages, messages...) }

// showChanges adds changes to those that matter. Any may be nil.
func (d *diagnosis) showChanges(changes ...*trace.Change) { d.changes = append(d.changes, changes...) }

// maxShown bounds the messages that matter.
const maxShown = 10

func (a *analysis) conclude(d *diagnosis) (Cause, Trial) {
	about := mechanisms[d.mechanism]
	c := Cause{
		ID: id(d.mechanism, d.id...), Mechanism: d.mechanism, Headline: cmp.Or(d.headline, about.headline), Story: strings.Join(d.story, " "),
		Remedy: cmp.Or(d.remedy, about.remedy), Server: d.server, Client: d.client, Call: string(d.call), Op: d.op, Index: d.index,
		Message: d.missing, Source: d.source, At: d.at,
	}
	if d.index != none {
		c.Message = a.message(d.index).Text
	}
	if len(c.Source) == 0 {
		d.trial.locate = d.sourceOf
	}
	for _, i := range d.messages {
		if i != none && len(c.Messages) < maxShown && !slices.Contains(c.Messages, i) {
			c.Messages = append(c.Messages, i)
		}
	}
	slices.Sort(c.Messages)
	for n := range a.trace.Changes {
		if slices.Contains(d.changes, &a.trace.Changes[n]) {
			c.Changes = append(c.Changes, n)
		}
	}
	d.trial.Without = slices.DeleteFunc(d.trial.Without, func(i int) bool { return i == none })
	return c, d.trial
}

// firstDiagnosis returns the first that is not nil, or else nil.
func firstDiagnosis(all ...*diagnosis) *diagnosis {
	for _, d := range all {
		if d != nil {
			return d
		}
	}
	return nil
}
