package engine

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/loop"
)

var legible = regexp.MustCompile(`[[:print:]]{3,}`)

// messages returns the traced messages of the nodes, in the history's time.
func (w *world) messages() []Message {
	isNode := map[string]bool{}
	for _, n := range w.nodes {
		isNode[n.name] = true
	}
	var messages []Message
	for _, m := range w.wire {
		out := Message{Node: m.From, Server: m.To, Conn: m.Conn, Reply: m.Reply, Sent: m.Sent - w.record.origin, Arrived: history.Never, Size: len(m.Data)}
		if m.Reply {
			out.Node, out.Server = m.To, m.From
		}
		if m.Arrived != loop.Forever {
			out.Arrived = m.Arrived - w.record.origin
		}
		if isNode[out.Node] {
			words := legible.FindAllString(string(m.Data[:min(len(m.Data), 400)]), -1)
			out.Text = fmt.Sprintf("%.120s", address.ReplaceAllString(strings.Join(words, " "), "server"))
			messages = append(messages, out)
		}
	}
	return messages
}
