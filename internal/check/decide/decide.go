// Package decide finds out whether one lock's history keeps a property.
//
// porcupine decides, on the whole of the lock's history (see Whole). Each model
// also has a sweep, which finds the witness of a break, and which decides where
// the history is too long or porcupine runs out of budget. What a sweep cannot
// settle is reduced, cut into pieces and given to porcupine, and so are the few
// operations concerned in a break that it finds. Wherever the two disagree the
// answer is Disputed.
//
// Package holds says how to read the histories in these comments.
package decide

import (
	"context"
	"time"

	"github.com/locksim/locksim/internal/holds"
)

// A Status is an answer. A greater one outranks a lesser one among several locks.
type Status int

// The statuses.
const (
	Nothing Status = iota // there was nothing to check
	Holds
	Lapsed // it holds only because every lease was over when it was granted
	Undecided
	Broken
	Disputed // porcupine and a sweep disagree, which is a bug in one of them
)

// An Answer is a Status and, if it is Broken, the first break.
type Answer struct {
	Status Status
	// At is about when the break happened.
	At time.Duration
	// First is the hold that was in place, and Second the one that cannot go with
	// it. Second is nil if First contradicts itself.
	First, Second *holds.Hold
	// Others had the rest of a semaphore's permits, which Second could not have either.
	Others []*holds.Hold
	// Cycle is, in a deadlock, the waits: each is for the lock that the next one's client held.
	Cycle []Wait
	// Op is the operation that cannot be, where no pair of holds says it, and
	// Other is one that rules it out. Either may be holds.None.
	Op, Other int
	// Joint marks a break of the tokens' order that only the leases reveal.
	Joint bool
	// Wait is, in a break of handover, the time for which Op was out on a free lock,
	// and Allowed is how long that may be. Allowed is zero if Op was refused. In a deadlock they are of the cycle.
	Wait    holds.Span
	Allowed time.Duration
	// FirstTry says that Op was a newcomer, and the lock is known to have been free only for
	// the time allowed. Troubled says that Allowed includes time to recover from trouble.
	FirstTry, Troubled bool
	// Porcupine says that porcupine reached this answer, with no reduction.
	Porcupine bool
}

// conflict is a break that lies in two holds, or in first alone.
func conflict(at time.Duration, first, second *holds.Hold) Answer {
	return Answer{Status: Broken, At: at, First: first, Second: second, Op: holds.None, Other: holds.None}
}

// impossible is a break that lies in one operation.
func impossible(at time.Duration, op, other int) Answer {
	return Answer{Status: Broken, At: at, Op: op, Other: other}
}

// keepEarliestBreak replaces a with b if b is a break, and a is none or a later one.
func (a *Answer) keepEarliestBreak(b Answer) {
	if b.Status != Broken {
		return
	}
	if a.Status != Broken || b.At < a.At {
		*a = b
	}
}

// canceled is asked on each iteration of a long loop, and looks at ctx now and then.
func canceled(ctx context.Context, iteration int) bool {
	return iteration%1024 == 0 && ctx.Err() != nil
}
