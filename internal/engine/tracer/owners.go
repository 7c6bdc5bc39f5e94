package tracer

import (
	"cmp"
	"strings"
	"time"

	"github.com/locksim/locksim/internal/trace"
)

// owners knows which of a node's workers a request is for, from the ids in it.
// An id is a long word with a digit in it, such as an owner's value or a lease.
type owners struct {
	// ofID has the one worker who is known to have sent an id, or "" if several have.
	ofID map[nodeID]string
	// ofSequel has the worker whose request was answered at an instant. What its node then sends, with no id, goes on from that.
	ofSequel map[nodeInstant]string
}

type (
	nodeID      struct{ node, id string }
	nodeInstant struct {
		node string
		at   time.Duration
	}
)

func newOwners() owners { return owners{map[nodeID]string{}, map[nodeInstant]string{}} }

// idsIn returns the ids of a request. If it has any, its whole text counts as one too.
func idsIn(m *trace.Message) (ids []nodeID) {
	const shortest = 8
	for word := range strings.FieldsSeq(m.Text) {
		if len(word) >= shortest && strings.ContainsAny(word, "0123456789") {
			ids = append(ids, nodeID{m.Node, word})
		}
	}
	if len(ids) > 0 {
		ids = append(ids, nodeID{m.Node, m.Text})
	}
	return ids
}

// note records that a worker sent a request.
func (o owners) note(m *trace.Message, client string) {
	for _, id := range idsIn(m) {
		owner, seen := o.ofID[id]
		o.ofID[id] = client
		if seen && owner != client {
			o.ofID[id] = ""
		}
	}
}

// noteAnswer records the answer to a request in the background.
func (o owners) noteAnswer(request, answer *trace.Message) {
	o.ofSequel[nodeInstant{request.Node, answer.Arrived}] = o.of(request)
}

// ofCopy returns the one worker who is known to have sent a request word for word, or "".
func (o owners) ofCopy(m *trace.Message) string { return o.ofID[nodeID{m.Node, m.Text}] }

// of returns the worker whom a request is for, or "" if it shows none or several.
func (o owners) of(m *trace.Message) (owner string) {
	for _, id := range idsIn(m) {
		sender := o.ofID[id]
		if sender != "" && owner != "" && sender != owner {
			return ""
		}
		owner = cmp.Or(owner, sender)
	}
	return cmp.Or(owner, o.ofSequel[nodeInstant{m.Node, m.Sent}])
}
