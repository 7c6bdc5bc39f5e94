// Package history is the record of what happened to a lock: who asked for
// what, when, and with which answer. It is all that the checker sees, so a
// saved history gets the same verdicts with no server.
package history

import (
	"math"
	"time"
)

// A History is the operations of one run, in any order.
type History struct {
	// Protocol names the lock that ran. It is optional.
	Protocol string
	// Damage says what the lost updates cost, in the workload's own words,
	// such as "11 sold, 10 in stock". It is empty when nothing was lost.
	Damage string
	// Origin is the date and time from which the operations' times count. It is
	// zero for a simulated run, and for a file that gives no dates.
	Origin time.Time
	// Assumed holds, in plain sentences, what Decode took for granted where the
	// file did not say: a unit, say, or an outcome read from an error's words.
	Assumed []string
	// Ops holds the operations.
	Ops []Op
}

// Never is the Return of an operation that did not return.
const Never = time.Duration(math.MaxInt64)

// An Op is one operation. Its times are true time since any fixed origin.
type Op struct {
	// Client is who made the call. A Fault names the node that it struck, or
	// nothing if it struck a server.
	Client string
	// Node is the process that Client runs in, where several clients share one.
	Node string
	// Kind is what was done.
	Kind Kind
	// Lock is the lock's name. It is optional.
	Lock string
	// Grant names the hold. Each attempt has a new one, and a re-entry repeats it.
	Grant string
	// Session says which of the client's sessions an Acquire lives on, or an
	// Expire ended. It is optional.
	Session string
	// Call and Return bound the operation. The interval is closed, so equal
	// stamps are concurrent.
	Call, Return time.Duration
	// Outcome is the answer.
	Outcome Outcome
	// TTL and Until give the lease that an Acquire or a Renew claims: to Until
	// if it is not zero, else to Call+TTL if TTL is not zero, else until it is
	// released or its session expires. On a Probe, Until is the time by which
	// the lock had to be granted.
	TTL, Until time.Duration
	// SessionTTL is, on an Acquire, the timeout of the session that the hold lives
	// on. It claims nothing, and says only how long the lock may take to react.
	SessionTTL time.Duration
	// Deadline is when the call's context ended or was due to, or zero.
	Deadline time.Duration
	// Shared marks an Acquire that other shared holds may overlap.
	Shared bool
	// Renewed marks an Acquire whose hold the lock keeps alive by itself, in the background.
	Renewed bool
	// Permits is, on an Acquire of a semaphore, how many may hold the lock at once.
	// Every acquire of one lock gives the same number. Zero means one.
	Permits int
	// Token is the fencing token, or zero for none.
	Token int64
	// Value is the integer read or written. A resource starts at zero, and
	// every write has a value of its own.
	Value int64
	// Fault is a Fault's kind, such as [FaultPause].
	Fault string
	// Text is for the reader. On a Read or a Write it is what Value stands for
	// ("9 in stock"). On a Fault it is a clause with no time in it ("A's link
	// to etcd was silent"). On a Stop it is the reason ("its lease ran out").
	Text string
	// Error is the text of the error that the call returned.
	Error string
}

// A Kind is a kind of operation.
type Kind string

// The kinds of operation.
const (
	Acquire Kind = "acquire" // a client asked for the lock
	Renew   Kind = "renew"   // a holder asked for a longer lease
	Release Kind = "release" // a holder gave the lock up
	Read    Kind = "read"    // a client read the protected resource
	Write   Kind = "write"   // a client wrote the protected resource
	Check   Kind = "check"   // a holder asked its handle, and not the server, whether it still held the lock
	Stop    Kind = "stop"    // a holder stopped believing, or crashed
	Expire  Kind = "expire"  // the server ended a client's session
	Fault   Kind = "fault"   // a fault was in force from Call to Return
	Probe   Kind = "probe"   // after healing, a new client waited for the lock from Call to Return
)

// An Outcome is the answer to an operation.
type Outcome string

// The outcomes.
const (
	OK      Outcome = "ok"      // it took effect
	No      Outcome = "no"      // it certainly did not: busy, not held, or fenced off
	Unknown Outcome = "unknown" // it may take effect at any later time, or never
	Done    Outcome = "done"    // a release that does not say whether the lock was still held
)
