package html

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/locksim/locksim/internal/report/timeline"
	"github.com/locksim/locksim/internal/text"
	"github.com/locksim/locksim/internal/trace"
)

// promptness is the longest that a server may take over a request whose answer is to share its row.
const promptness = 15 * time.Millisecond

// addMessages adds the events of the messages that are kept, and a gap for each run of the others.
func (x *excerpt) addMessages(keep []bool) {
	polls := newPollFinder(x.source)
	var gap *event
	for i := range x.Messages {
		switch {
		case keep[i]:
			gap = nil
			if !x.sharesRow(i) {
				x.addMessage(i, polls)
			}
		case gap == nil:
			gap = x.add(event{Shape: "gap", Group: "gap", At: x.Messages[i].Sent, From: trace.None, To: trace.None, Count: 1})
		default:
			gap.Count++
		}
	}
}

// sharesRow reports whether message i is an answer that came at once and unharmed, and so is shown with its request.
func (x *excerpt) sharesRow(i int) bool {
	m, request := &x.Messages[i], x.pair(i)
	if !m.Reply || request == trace.None || x.pair(request) != i || len(m.Marks()) > 0 {
		return false
	}
	return !x.Messages[request].Lost() && m.Sent-x.Messages[request].Arrived <= promptness
}

// addMessage adds the event of a message, and a second at its arrival if it was delayed.
func (x *excerpt) addMessage(i int, polls *pollFinder) {
	m, pair := &x.Messages[i], x.pair(i)
	first := x.add(x.messageEvent(i))
	last := first
	x.ofMessage[i] = []*event{first}
	switch {
	case m.Lost():
		first.Shape = "lost"
	case m.Delayed():
		last = x.add(*first)
		last.Shape, last.At = "arrival", m.Arrived
		last.Note = fmt.Sprintf("arrives, %s after it was sent", timeline.Seconds(m.Arrived-m.Sent, 3))
		first.Shape, first.until = "departure", last
		first.Note = "on its way until " + timeline.Seconds(m.Arrived, 3)
		x.ofMessage[i] = append(x.ofMessage[i], last)
	}
	awaitsAnswer := m.Kind == trace.Query || m.Kind == trace.Command || m.Kind == trace.Commit
	switch {
	case m.Reply || m.Lost():
	case pair != trace.None && x.sharesRow(pair):
		last.Answer = lineText(&x.Messages[pair])
		last.Tags = slices.Concat(last.Tags, kindTags(&x.Messages[pair]))
		x.ofMessage[pair] = []*event{last}
	case pair != trace.None:
		last.Note = strings.TrimPrefix(last.Note+"; answered at "+timeline.Seconds(x.Messages[pair].Sent, 3), "; ")
	case awaitsAnswer:
		last.Note = strings.TrimPrefix(last.Note+"; no answer", "; ")
	}
	x.fold(i, first, polls)
}

// messageEvent returns a message's event as if nothing had gone wrong with it. An answer repeats its request.
func (x *excerpt) messageEvent(i int) event {
	m := &x.Messages[i]
	client, server := timeline.Name(cmp.Or(m.Client, m.Node)), timeline.Name(strings.TrimSpace(m.Server+" "+m.Member))
	e := event{
		Shape: "arrow", Group: "message", At: m.Sent, From: x.party(m.Node, false), To: x.party(m.Server, true),
		Who: client + " → " + server, Text: lineText(m), Tags: append(m.Marks(), kindTags(m)...), Origin: messageFacts(m),
	}
	if !m.Lost() {
		e.Took = m.Arrived - m.Sent
	}
	if m.Reply {
		e.From, e.To, e.Who = e.To, e.From, server+" → "+client
	}
	if m.Reply && x.pair(i) != trace.None {
		e.Text, e.Answer = lineText(&x.Messages[x.pair(i)]), e.Text
		e.Who += " · answer"
	} else if m.Call != "" {
		e.Who += " · " + timeline.Name(string(m.Call))
	}
	if x.severalConns[[2]string{m.Node, m.Server}] {
		e.Who += fmt.Sprint(" · connection ", m.Conn)
	}
	return e
}

// fold marks the event of message i as routine if it is a handshake, a heartbeat or a repeated poll, and no fault struck it.
func (x *excerpt) fold(i int, e *event, polls *pollFinder) {
	m := &x.Messages[i]
	repeats := polls.repeats(i, e)
	if m.Reply && x.pair(i) != trace.None {
		m = &x.Messages[x.pair(i)]
	}
	switch {
	case len(x.Messages[i].Marks()) > 0:
	case m.Kind == trace.Handshake: // even if it failed, as a client's probe for a feature often does
		e.Group, e.Routine = "handshake", true
	case m.Kind == trace.Heartbeat && len(e.Tags) == 0:
		e.Group, e.Routine = "heartbeat", true
	case repeats:
		e.Group, e.Routine = "repeated poll", true
	}
}

// A pollFinder is given requests in order, and finds those that tell a reader nothing new.
type pollFinder struct {
	*source
	// effective is the set of the requests that changed an entry.
	effective map[int]bool
	runs      map[string]*pollRun // by client
}

// A pollRun is what a client has sent since it last changed an entry or turned to another kind of call.
type pollRun struct {
	call trace.Call
	seen map[[3]string]bool // server, request and answer
}

func newPollFinder(src *source) *pollFinder {
	f := &pollFinder{source: src, effective: map[int]bool{}, runs: map[string]*pollRun{}}
	for i := range src.Changes {
		f.effective[src.Changes[i].By] = true
	}
	return f
}

// repeats reports whether message i, whose event is e, is a request that its client's run has already, with the same answer.
func (f *pollFinder) repeats(i int, e *event) bool {
	m := &f.Messages[i]
	if e.Answer == "" || m.Reply || m.Kind == trace.Heartbeat {
		return false
	}
	run := f.runs[m.Client]
	anotherCall := run != nil && run.call != m.Call && m.Call != trace.Background
	if run == nil || anotherCall || f.effective[i] {
		run = &pollRun{call: m.Call, seen: map[[3]string]bool{}}
		f.runs[m.Client] = run
	}
	key := [3]string{m.Server, e.Text, e.Answer}
	// A lock may draw a new owner's value for each try, which leaves the request's length as it was.
	if m.Verb != "" {
		_, arguments, _ := strings.Cut(m.Text, " ")
		first, _, _ := strings.Cut(arguments, " ")
		key[1] = fmt.Sprintf("%s %q %d", m.Verb, first, len(m.Text))
	}
	seen := run.seen[key]
	run.seen[key] = true
	return seen
}

func lineText(m *trace.Message) string { return cmp.Or(text.Clip(m.Text, trace.MaxText), "(no text)") }

// kindTags names a message's kind, if its text might not show it.
func kindTags(m *trace.Message) []string {
	switch m.Kind {
	case trace.Failure:
		return []string{"error"}
	case trace.Notification, trace.Unreadable, trace.Close:
		return []string{string(m.Kind)}
	}
	return nil
}

// messageFacts says, a sentence to a line, where a message came from.
func messageFacts(m *trace.Message) string {
	facts := fmt.Sprintf("On connection %d from %s to %s.", m.Conn, timeline.Name(m.Node), timeline.Name(m.Server))
	for n, frame := range frames(m.Source) {
		if n == 0 {
			facts += "\nSent from " + frame
		} else {
			facts += "\ncalled from " + frame
		}
	}
	return facts
}
