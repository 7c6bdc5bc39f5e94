// Package decide finds out whether one lock's history keeps a property.
//
// Each model has a direct method that sorts and sweeps. What a direct method
// cannot settle is reduced, cut into pieces and given to porcupine. A break that
// a direct method finds goes to porcupine too, on the few operations concerned,
// and if the two disagree the answer is Undecided.
package decide

import (
	"context"
	"time"

	"github.com/locksim/locksim/internal/ledger"
)

// A Status is an answer. A greater one outranks a lesser one among several locks.
type Status int

// The statuses.
const (
	Nothing Status = iota // there was nothing to check
	Holds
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
	First, Second *ledger.Hold
	// Op is the operation that cannot be, where no pair of holds says it, and
	// Other is one that rules it out. Either may be ledger.None.
	Op, Other int
	// Joint marks a break of the tokens' order that only the leases reveal.
	Joint bool
}

func clash(at time.Duration, first, second *ledger.Hold) Answer {
	return Answer{Status: Broken, At: at, First: first, Second: second, Op: ledger.None, Other: ledger.None}
}

func impossible(at time.Duration, op, other int) Answer {
	return Answer{Status: Broken, At: at, Op: op, Other: other}
}

// A Budget bounds porcupine's searches. It counts, and reads no clock, so the
// same history always gets the same answer.
type Budget struct {
	// Steps is what is left for all the searches together.
	Steps int64
	// Memory is the bytes that one search may keep.
	Memory int64
}

// stopped is asked on every turn of a long loop, and looks at ctx now and then.
func stopped(ctx context.Context, turn int) bool {
	return turn%1024 == 0 && ctx.Err() != nil
}
