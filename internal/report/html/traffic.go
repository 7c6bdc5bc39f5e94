package html

import (
	"fmt"
	"slices"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/holds"
	"github.com/locksim/locksim/internal/report/timeline"
	"github.com/locksim/locksim/internal/text"
	"github.com/locksim/locksim/internal/trace"
)

// traffic is the messages of a call's node while the call was out. The wire does
// not say which call a message serves, so a keep-alive may be among them.
type traffic struct {
	// Rows give when each was sent, when it arrived, its direction, its size and its text.
	Rows [][5]string `json:"rows"`
	// Omitted counts those left out, between the two halves of Rows.
	Omitted int `json:"omitted"`
}

// trafficDuring returns the traffic of op. If there is more than budget allows, it keeps the two ends.
func trafficDuring(op *history.Op, wire []trace.Message, budget int) (t traffic) {
	if op.Kind == history.Fault || op.Kind == history.Expire || op.Kind == history.Check || op.Kind == history.Stop {
		return t
	}
	var during []*trace.Message
	for i := range wire {
		if isDuring(&wire[i], op) {
			during = append(during, &wire[i])
		}
	}
	half := budget/50 + 1
	if len(during) > 2*half {
		t.Omitted = len(during) - 2*half
		during = slices.Delete(during, half, len(during)-half)
	}
	for _, m := range during {
		arrow, arrived := " → ", "never"
		if m.Reply {
			arrow = " ← "
		}
		if m.Arrived != history.Never {
			arrived = timeline.ExactSeconds(m.Arrived)
		}
		direction := timeline.Name(m.Node) + arrow + timeline.Name(m.Server)
		t.Rows = append(t.Rows, [5]string{
			timeline.ExactSeconds(m.Sent), arrived, direction, fmt.Sprint(m.Size), text.Clip(m.Text, timeline.MaxText),
		})
	}
	return t
}

// isDuring reports whether m is of op's node, and was sent while op was out or is a reply that arrived then.
func isDuring(m *trace.Message, op *history.Op) bool {
	if m.Node != holds.Node(op) {
		return false
	}
	sent := op.Call <= m.Sent+stampSlack && m.Sent+stampSlack < op.Return
	arrived := m.Reply && op.Call < m.Arrived && m.Arrived <= op.Return && m.Arrived != history.Never
	return sent || arrived
}

// stampSlack allows for the nanoseconds that part a history's simultaneous stamps,
// which the wire's times lack. A message that is sent as one call returns and the
// next is made belongs to the next.
const stampSlack = 1000
