// Package survey lists what each node of a case did, and says for each step how a fault could be
// made to strike there. It costs far less than a trace: it reads no state and keeps no stacks.
package survey

import (
	"time"

	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/trace"
)

// A Kind is a kind of step.
type Kind int

// The kinds of step.
const (
	Anchor  Kind = iota // a worker reached an anchor
	Return              // a worker's call returned
	Request             // a request was about to leave the node
	Notice              // a server sent the node something that it had not asked for
	Close               // the node let go of a connection
	Point               // the lock's own code read the clock, set a timer or was about to wait
)

// A Step is one thing that a node did.
type Step struct {
	Kind Kind
	Node string
	// At is in the history's time.
	At time.Duration
	// From is the visit from which a fault that is to strike here must count.
	From Visit
	// Call names the method that the node was in, and is empty for background work.
	Call string
	// Holding says that a worker of the node was between a grant and its release.
	Holding bool

	// Server is the index of a message's server. The built-in resource comes after the protocol's.
	Server int
	// Sent counts, for each server, the node's requests since From, up to and including this one.
	Sent []int
	// Line is the most telling message in the packet, and Answer that message's first answer, if it had one.
	Line, Answer trace.Line
	// Arrived says that a request reached its server, and ArrivedAt when.
	Arrived   bool
	ArrivedAt time.Duration

	// Point is a Point's number since From, and Site its file and line.
	Point int
	Site  string
	// AfterPoint says that the node passed the point before this one in the same instant.
	ReadsClock, AfterPoint bool
}

// A Visit is one time that a node reached an anchor, in the terms of a schedule.Fault.
type Visit struct {
	Anchor        schedule.Anchor
	Round, Number int
	At            time.Duration
}
