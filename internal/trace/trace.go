// Package trace holds what crossed the simulated network in a case, and what the
// servers held. The checker never sees a trace: it is for finding a break's cause,
// and for the reader of a report. All times are the history's.
//
// The JSON keys here are part of the format of shard files. Every string may come
// from the lock under test, and is text, never markup.
package trace

import (
	"time"

	"github.com/locksim/locksim/history"
)

// None stands where an index has nothing to name.
const None = -1

// A Trace is the messages of one case, and the state of its servers over time.
type Trace struct {
	// Messages is in the order in which they were written.
	Messages []Message `json:"wire"`
	// Lanes has a lane for each server whose state was read, followed by one for each of its
	// members if it is a cluster. It is empty if no state was read, as on the wall clock.
	Lanes []Lane `json:"lanes,omitempty"`
	// Changes is in time order.
	Changes []Change `json:"changes,omitempty"`
}

// A Message is one request, reply or notification, or the end of a connection.
type Message struct {
	Line
	Node   string `json:"Node"`
	Server string `json:"Server"`
	// Member is the one of the server's that the connection is to, in a topology.
	Member string `json:"Member,omitempty"`
	// Conn tells apart the connections from one node to one server. It counts from 1.
	Conn int `json:"Conn"`
	// Reply is set for a message from the server to the node.
	Reply bool `json:"Reply"`
	// Packet numbers what was written at one instant, which may be several messages. It counts from 1.
	Packet int `json:"Packet,omitempty"`
	// Size is that of the packet, in bytes.
	Size int `json:"Size"`

	// Sent is when it was written. Arrived is history.Never if it was lost.
	Sent    time.Duration `json:"Sent"`
	Arrived time.Duration `json:"Arrived"`
	// Unsent says that its sender crashed before it left. Resent says that TCP
	// had to send it again, or that it repeats a request that had no answer.
	Unsent bool `json:"Unsent,omitempty"`
	Resent bool `json:"Resent,omitempty"`

	// Pair is the index of a request's first answer, or of an answer's request, or None.
	Pair int `json:"Pair"`
	// Origin is that of a request, or of the request that a reply answers.
	Origin
}

// An Origin says who sent a request, and from which call.
type Origin struct {
	// Client is the worker, or else the node.
	Client string `json:"Client,omitempty"`
	Call   Call   `json:"Call,omitempty"`
	// Op is the call's index in the history, or None. For Background it is that of the call
	// which started the goroutine, if that is known.
	Op int `json:"Op"`
	// Unsure says that another worker's call, on the same client, may have sent it.
	Unsure bool `json:"Unsure,omitempty"`
	// Source is the lock's own frames as file:line, innermost first. It is known where the lock's goroutine
	// writes to the connection itself. With other clients it is known only for the request that is a cause.
	Source []string `json:"Source,omitempty"`
}

// A Call is what a request was sent from.
type Call string

// The calls.
const (
	Open       Call = "open"
	Acquire    Call = "acquire"
	Renew      Call = "renew"
	Release    Call = "release"
	Read       Call = "read"
	Write      Call = "write"
	Background Call = "background" // no call: a goroutine or a timer of the lock's own
)

// delayThreshold is far above any link's latency, and below any fault's length.
const delayThreshold = 15 * time.Millisecond

// Lost reports whether m never arrived.
func (m *Message) Lost() bool { return m.Arrived == history.Never }

// Delayed reports whether a fault held m up: on the network, or at a paused sender or receiver.
func (m *Message) Delayed() bool { return !m.Lost() && m.Arrived-m.Sent > delayThreshold }

// Marks says in a word each what went wrong with m: "resent", "delayed", "lost" or "never sent".
func (m *Message) Marks() (marks []string) {
	if m.Resent {
		marks = append(marks, "resent")
	}
	switch {
	case m.Unsent:
		marks = append(marks, "never sent")
	case m.Lost():
		marks = append(marks, "lost")
	case m.Delayed():
		marks = append(marks, "delayed")
	}
	return marks
}

// SameConn reports whether two messages travelled on one connection.
func (m *Message) SameConn(other *Message) bool {
	return m.Conn == other.Conn && m.Node == other.Node && m.Server == other.Server
}

// A Ref names a request's packet in another run of the same schedule.
type Ref struct {
	Node, Server string
	Sent         time.Duration
	Size         int
}

// Ref names m's packet.
func (m *Message) Ref() Ref { return Ref{m.Node, m.Server, m.Sent, m.Size} }
