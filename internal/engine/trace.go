package engine

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/engine/loop"
	"github.com/locksim/locksim/internal/engine/network"
	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/trace"
)

var printable = regexp.MustCompile(`[[:print:]]{3,}`)

// traceMessage keeps the messages of the probe and of nodes that are still at work. The
// rest are heartbeats, which serve no call and go on for as long as a fault does.
func (w *world) traceMessage(m *network.Message) {
	node := m.From
	if m.Reply {
		node = m.To
	}
	atWork := func(wk *worker) bool { return wk.process.name == node && !wk.done }
	if node == schedule.ProbeName || slices.ContainsFunc(w.workers, atWork) {
		w.traced = append(w.traced, m)
	}
}

// tracedMessages returns the traced messages, in the history's time.
func (w *world) tracedMessages() []trace.Message {
	var messages []trace.Message
	for _, m := range w.traced {
		out := trace.Message{
			Node: m.From, Server: m.To, Conn: m.Conn, Reply: m.Reply,
			Sent: m.Sent - w.record.origin, Arrived: history.Never, Size: len(m.Data),
		}
		if m.Reply {
			out.Node, out.Server = m.To, m.From
		}
		if m.Arrived != loop.Forever {
			out.Arrived = m.Arrived - w.record.origin
		}
		words := printable.FindAllString(string(m.Data[:min(len(m.Data), 400)]), -1)
		out.Text = fmt.Sprintf("%.120s", addressPattern.ReplaceAllString(strings.Join(words, " "), "server"))
		messages = append(messages, out)
	}
	return messages
}
