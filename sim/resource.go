package sim

import (
	"context"
	"errors"
)

// A Resource is what one lock name protects: a single integer, which starts at
// zero. Any error but [ErrFenced] means that the outcome is unknown.
type Resource interface {
	// Read returns the integer.
	Read(ctx context.Context, a Access) (int64, error)
	// Write stores value, which no other write has.
	Write(ctx context.Context, a Access, value int64) error
}

// An Access is what a holder shows to the resource.
type Access struct {
	// Token is the hold's fencing token, or zero if the lock gave none.
	Token int64
	// Seen is, for a write, the value that this hold read.
	Seen int64
}

// ErrFenced is a resource's answer when it rejects a stale holder.
var ErrFenced = errors.New("the resource rejected a stale holder")
