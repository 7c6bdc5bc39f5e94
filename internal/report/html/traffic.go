package html

import (
	"fmt"
	"slices"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/holds"
	"github.com/locksim/locksim/internal/text"
	"github.com/locksim/locksim/internal/trace"
)

// traffic is the messages of a call's node while the call was out. The wire does
// not say which call a message serves, so a keep-alive may be among them.
type traffic struct {
	// Rows give when each was sent, when it arrived, its way, its size and its text.
	Rows [][5]string `json:"rows"`
	// Omitted counts those left out, between the two halves of Rows.
	Omitted int `json:"omitted"`
}

func trafficDuring(op *history.Op, wire []trace.Message, budget int) (t traffic) {
	if op.Kind == history.Fault || op.Kind == history.Expire || op.Kind == history.Stop {
		return t
	}
	var during []*trace.Message
	for i := range wire {
		m := &wire[i]
		answers := m.Reply && op.Call < m.Arrived && m.Arrived <= op.Return && m.Arrived != history.Never
		if m.Node == holds.Node(op) && (op.Call <= m.Sent+stampSlack && m.Sent+stampSlack < op.Return || answers) {
			during = append(during, m)
		}
	}
	if half := budget/50 + 1; len(during) > 2*half {
		t.Omitted = len(during) - 2*half
		during = slices.Delete(during, half, len(during)-half)
	}
	for _, m := range during {
		way, arrived := name(m.Node)+" → "+name(m.Server), "never"
		if m.Reply {
			way = name(m.Node) + " ← " + name(m.Server)
		}
		if m.Arrived != history.Never {
			arrived = exactly(m.Arrived)
		}
		t.Rows = append(t.Rows, [5]string{exactly(m.Sent), arrived, way, fmt.Sprint(m.Size), text.Clip(m.Text, longestText)})
	}
	return t
}

// stampSlack allows for the nanoseconds that part a history's simultaneous stamps,
// which the wire's times lack. A message that is sent as one call returns and the
// next is made belongs to the next.
const stampSlack = 1000
