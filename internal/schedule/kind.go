package schedule

import (
	"slices"
	"strings"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/text"
)

// A Kind is a kind of fault.
type Kind string

// The kinds of fault. A new kind needs a constant in package history and one here,
// a place in [Kinds], and an entry in shapes.
const (
	Pause     Kind = history.FaultPause
	Overrun   Kind = history.FaultOverrun
	Crash     Kind = history.FaultCrash
	Skew      Kind = history.FaultSkew
	Jump      Kind = history.FaultJump
	Delay     Kind = history.FaultDelay
	Reset     Kind = history.FaultReset
	Partition Kind = history.FaultPartition
	Cancel    Kind = history.FaultCancel
	Reject    Kind = history.FaultReject
	Compact   Kind = history.FaultCompact
	Evict     Kind = history.FaultEvict
	Stall     Kind = history.FaultStall
	Restart   Kind = history.FaultRestart
	Failover  Kind = history.FaultFailover
)

// A Mode is a variant of a kind of fault.
type Mode string

// The modes.
const (
	Close   Mode = "close"   // crash: its connections close
	Silent  Mode = "silent"  // crash: they stay open and say nothing
	Request Mode = "request" // delay, reset, partition: on the way to the server
	Reply   Mode = "reply"   // delay, reset, partition: on the way back
	Stale   Mode = "stale"   // delay: a request, until its node is next granted the lock, or For has passed
	Now     Mode = "now"     // reset: every connection, without waiting for a message
	Both    Mode = "both"    // partition: silent both ways
	Refuse  Mode = "refuse"  // partition: connections break, and new ones are refused
	Keep    Mode = "keep"    // restart: with what it had persisted
	Forget  Mode = "forget"  // restart: empty, where persistence is optional
	Isolate Mode = "isolate" // failover: the leader is cut off from its peers
	Kill    Mode = "kill"    // failover: the leader dies

	Busy          Mode = "busy"          // reject: the server has no time for the request
	ReadOnly      Mode = "read-only"     // reject: it takes no writes
	OutOfMemory   Mode = "out-of-memory" // reject: it has no room for more
	Serialization Mode = "serialization" // reject: the transaction conflicts with another
)

// A shape says what a kind of fault strikes, and which of a Fault's fields it uses.
type shape struct {
	server  bool     // it strikes a server, not a node
	link    bool     // it strikes a link
	lasts   bool     // it has For
	steps   bool     // it has By
	modes   []Mode   // the first is the default
	anchors []Anchor // where the generator puts it; the first is the default
}

// Lists of anchors for the generator. An anchor that is repeated is drawn more often.
var (
	aroundHold = []Anchor{AtGrant, AtBeforeWrite, AtWork, AtRelease, AtAcquire, AtWaiting, AtRenew}
	inRound    = []Anchor{
		AtBeforeWrite, AtGrant, AtWork, AtRelease, AtAcquire, AtWaiting, AtBeforeWrite, AtRenew, AtRelease, AtAcquire, AtWrite,
	}
	inCall = []Anchor{
		AtAcquire, AtRelease, AtWaiting, AtAcquire, AtRelease, AtRenew, AtWrite, AtAcquire, AtRelease, AtRead, AtOpen,
	}
)

var shapes = map[Kind]shape{
	Pause:   {lasts: true, anchors: inRound},
	Overrun: {lasts: true, anchors: []Anchor{AtWork}},
	Crash:   {modes: []Mode{Close, Silent}, anchors: slices.Concat(aroundHold, []Anchor{AtAcquire, AtWrite})},
	Skew:    {steps: true, anchors: []Anchor{AtStart, AtStart, AtAcquire, AtWork}},
	Jump:    {server: true, steps: true, anchors: aroundHold},
	Delay:   {link: true, lasts: true, modes: []Mode{Request, Reply, Stale}, anchors: inCall},
	Reset:   {link: true, modes: []Mode{Request, Reply, Now}, anchors: inCall},
	Partition: {
		link: true, lasts: true, modes: []Mode{Both, Request, Reply, Refuse},
		anchors: slices.Concat(aroundHold, []Anchor{AtWaiting, AtStart, AtWrite}),
	},
	Cancel: {anchors: []Anchor{AtWaiting, AtAcquire, AtRelease, AtAcquire, AtRenew, AtWork}},
	Reject: {
		link: true, lasts: true, modes: []Mode{Busy, ReadOnly, OutOfMemory, Serialization},
		anchors: []Anchor{AtAcquire, AtRelease, AtRenew, AtWaiting, AtWork},
	},
	Compact:  {server: true, anchors: []Anchor{AtWaiting, AtAcquire, AtWork, AtRelease}},
	Evict:    {server: true, anchors: []Anchor{AtWork, AtGrant, AtRenew, AtRelease, AtWaiting}},
	Stall:    {server: true, lasts: true, anchors: aroundHold},
	Restart:  {server: true, lasts: true, modes: []Mode{Keep, Forget}, anchors: aroundHold},
	Failover: {server: true, lasts: true, modes: []Mode{Isolate, Kill}, anchors: aroundHold},
}

// Kinds lists every kind, in the manual's order.
func Kinds() []Kind {
	return []Kind{Pause, Overrun, Crash, Skew, Jump, Delay, Reset, Partition, Cancel, Reject, Compact, Evict, Stall, Restart, Failover}
}

// ClientKinds lists the kinds that strike a node or its links. Users write their promises with it, so it never grows.
func ClientKinds() []Kind {
	return []Kind{Pause, Overrun, Crash, Skew, Delay, Reset, Partition, Cancel}
}

// HealthyServerKinds lists the kinds in which a healthy server does what it is set up to: it says no, or it discards something.
func HealthyServerKinds() []Kind { return []Kind{Reject, Compact, Evict} }

// Lasts reports whether a fault of kind k has a length.
func Lasts(k Kind) bool { return shapes[k].lasts }

// StrikesServer reports whether k is a fault of a server.
func StrikesServer(k Kind) bool { return shapes[k].server }

// needsRequest reports whether f strikes a message, and so must wait for a request.
func needsRequest(f Fault) bool {
	if f.Kind == Reset {
		return f.Mode != Now
	}
	return f.Kind == Delay || f.Kind == Reject
}

// Distinct returns each of kinds once, in the manual's order. It is never nil.
func Distinct(kinds []Kind) []Kind {
	return Among(Kinds(), kinds)
}

// Among returns those of kinds that are among others.
func Among(kinds, others []Kind) []Kind {
	return slices.DeleteFunc(slices.Clone(kinds), func(k Kind) bool { return !slices.Contains(others, k) })
}

// Except returns those of kinds that are not among others.
func Except(kinds, others []Kind) []Kind {
	return slices.DeleteFunc(slices.Clone(kinds), func(k Kind) bool { return slices.Contains(others, k) })
}

// Within reports whether each of kinds is among others.
func Within(kinds, others []Kind) bool { return len(Except(kinds, others)) == 0 }

// ParseKinds reads a list such as "pause,delay", "client", "all" or "none".
func ParseKinds(list string) ([]Kind, error) {
	groups := map[Kind][]Kind{"none": nil, "client": ClientKinds(), "all": Kinds()}
	var kinds []Kind
	for name := range strings.SplitSeq(strings.ReplaceAll(list, "+", ","), ",") {
		kind, err := text.Find("fault", name, append(Kinds(), "none", "client", "all"))
		if err != nil {
			return nil, err
		}
		kinds = append(kinds, kind)
		kinds = append(kinds, groups[kind]...)
	}
	return Distinct(kinds), nil
}
