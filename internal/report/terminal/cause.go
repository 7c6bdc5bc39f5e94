package terminal

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/locksim/locksim/internal/report/timeline"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/search/cause"
	"github.com/locksim/locksim/internal/text"
	"github.com/locksim/locksim/internal/trace"
)

// CauseLine is a cause in one sentence, which says whether it was confirmed.
func CauseLine(c *cause.Cause) string {
	if c.Confirmed {
		return "The cause: " + c.Headline + "."
	}
	return "The likely cause: " + c.Headline + "."
}

// Cause tells a finding's cause, indented: what the server did, the few messages that matter, the lock's
// code and the remedy. It is empty if the servers' state showed no cause.
func Cause(f *search.Finding) string {
	if !f.HasCause() {
		return ""
	}
	c := f.Cause
	evidence := c.Evidence
	if c.Confirmed {
		evidence = "Confirmed: " + strings.ToLower(evidence[:1]) + evidence[1:]
	}
	parts := []string{text.Wrap(CauseLine(c)+" "+c.Story+" "+evidence, "  ")}
	events := Events(f.Trace, c.Messages, c.Changes, c.Index)
	if len(events) > 0 {
		parts = append(parts, text.Indent(strings.Join(events, "\n")+"\n", "  "))
	}
	fields := ""
	if len(c.Source) > 0 {
		fields += field("source", strings.Join(c.Source[:min(len(c.Source), maxFrames)], ", called from "))
	}
	fields += field("remedy", c.Remedy)
	if f.Promised {
		fields += field("id", c.ID)
	}
	return strings.Join(append(parts, fields), "\n")
}

// maxFrames is the most frames of the lock's code that are shown.
const maxFrames = 3

// field is a label and its text, wrapped beside it.
func field(label, value string) string {
	const indent = "          "
	return "  " + label + text.Wrap(value, indent)[2+len(label):]
}

// maxMessage is the most characters that a line quotes of a request, or of its answer.
const maxMessage = 110

// Events lists some messages of a trace, each with its answer, and some of its changes, in the order in
// which the servers met them. It marks the message whose index is blamed.
func Events(t trace.Trace, messages, changes []int, blamed int) (lines []string) {
	type event struct {
		at    time.Duration
		after int // the message that it is, or that it follows
		line  string
	}
	var events []event
	for _, i := range messages {
		m := &t.Messages[i]
		e := event{at: m.Arrived, after: i, line: messageLine(t, m)}
		if m.Lost() || m.Reply {
			e.at = m.Sent
		}
		if i == blamed {
			e.line += "   <- the cause"
		}
		events = append(events, e)
	}
	for _, i := range changes {
		c := &t.Changes[i]
		e := event{at: c.At, after: c.By, line: fmt.Sprintf("%9s  %s", timeline.Seconds(c.At, 3), oneLine(ChangeLine(t, c)))}
		if slices.Contains(messages, c.By) && c.At-t.Messages[c.By].Arrived < 10*time.Millisecond {
			e.at, e.line = t.Messages[c.By].Arrived, fmt.Sprintf("%9s    %s", "", oneLine(ChangeLine(t, c)))
		}
		events = append(events, e)
	}
	slices.SortStableFunc(events, func(a, b event) int { return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.after, b.after)) })
	for _, e := range events {
		lines = append(lines, e.line)
	}
	return lines
}

// messageLine gives when the server had a message, who sent it, what it said, and what went wrong with it.
func messageLine(t trace.Trace, m *trace.Message) string {
	at, line := m.Arrived, text.Shorten(m.Text, maxMessage)
	marks := m.Marks()
	if m.Lost() || m.Reply {
		at = m.Sent
	} else if m.Delayed() {
		marks[len(marks)-1] += ", sent at " + timeline.Seconds(m.Sent, 3)
	}
	if !m.Reply && m.Pair != trace.None {
		answer := &t.Messages[m.Pair]
		line += " → " + text.Shorten(answer.Text, maxMessage)
		for _, mark := range answer.Marks() {
			marks = append(marks, "answer "+mark)
		}
	}
	if len(marks) > 0 {
		line += " (" + strings.Join(marks, "; ") + ")"
	}
	sender := strings.TrimSpace(timeline.Name(m.Client) + " " + string(m.Call))
	switch {
	case m.Reply:
		sender = m.Server + " to " + timeline.Name(m.Node)
	case isOneOfSeveral(t, m.Server):
		sender += " to " + m.Server
	}
	return fmt.Sprintf("%9s  %s", timeline.Seconds(at, 3), oneLine(sender+": "+line))
}

// isOneOfSeveral reports whether a trace has the state of the named server and of another.
func isOneOfSeveral(t trace.Trace, server string) bool {
	return slices.ContainsFunc(t.Lanes, func(l trace.Lane) bool { return l.Server == server }) &&
		slices.ContainsFunc(t.Lanes, func(l trace.Lane) bool { return l.Server != server })
}

// ChangeLine says what a server has, or no longer has, after a change.
func ChangeLine(t trace.Trace, c *trace.Change) string {
	e, server := &c.Entry, t.Lanes[c.Lane].Name()
	if c.Step == trace.Removed {
		how := map[trace.Why]string{
			trace.ByExpiry: "it expired", trace.BySessionEnd: "its session ended", trace.ByRestart: "a restart lost it",
			trace.ByFailover: "the promoted replica never had it", trace.ByJump: "its clock jumped past the expiry",
			trace.ByEviction: "it was evicted",
		}[c.Why]
		return strings.TrimSuffix(fmt.Sprintf("%s no longer has the %s: %s", server, e, how), ": ")
	}
	line := fmt.Sprintf("%s has the %s", server, e)
	if e.Value != "" {
		line += " = " + text.Shorten(e.Value, maxMessage)
	}
	switch {
	case e.Conn != 0:
		line += fmt.Sprintf(", on %s's %s", timeline.Name(e.Node), e.Session)
	case e.Expires != 0:
		line += ", until " + timeline.Seconds(e.Expires, 3)
	case e.Session != "":
		line += ", for as long as " + e.Session + " lives"
	default:
		line += ", with no expiry"
	}
	return line
}
