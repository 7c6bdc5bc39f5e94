package sim

import (
	"context"
	"errors"
	"time"
)

// A Lock is one worker's handle on the lock under test. Calls on a handle never
// overlap, unless [Protocol.ShareHandle] asks for that.
//
// [ErrBusy] and [ErrNotHeld] mean "certainly not". Any other error means
// "unknown": the call may have taken effect, or may yet.
type Lock interface {
	// Acquire takes the lock. It may block until ctx ends, or return ErrBusy.
	// After a success ctx has no deadline and lives until Release returns, so a
	// lock may tie its hold to it. The exception is a cancel during the work: ctx
	// then ends, and the worker calls Release at once, with a live context.
	Acquire(ctx context.Context) (Grant, error)
	// Release gives the lock up. It is called after every successful Acquire,
	// even if the hold has been lost, and may be called again after an error
	// unless [Protocol.ReleaseOnce] is set.
	Release(ctx context.Context) error
}

// A RenewableLock can extend its lease. Workers renew three times a TTL.
type RenewableLock interface {
	Lock
	// Renew extends the current hold, or returns ErrNotHeld. Only the Until of
	// its Grant is used.
	Renew(ctx context.Context) (Grant, error)
}

// A SharedLock also has a shared mode, which some workers use to read.
type SharedLock interface {
	Lock
	// AcquireShared is like Acquire, for a hold that other shared holds may overlap.
	AcquireShared(ctx context.Context) (Grant, error)
}

// A ReentrantLock can be taken again by its holder.
type ReentrantLock interface {
	Lock
	// Reenter deepens the current hold, which then needs one more Release, or
	// returns ErrNotHeld.
	Reenter(ctx context.Context) (Grant, error)
}

// A NamedLock is one of the locks that [Protocol.AcquireAll] is to take. Its calls go to
// the worker's handle, one at a time, and into the history. Acquire gives up at its
// context's deadline, and Release has the worker's own timeout.
type NamedLock struct {
	Lock
	// Name is what Node.LockName was when the handle was opened.
	Name string
}

// A Grant is what the lock claims about a hold. Every field is optional.
type Grant struct {
	// Token is the fencing token: above zero, and higher for each new holder.
	Token int64
	// Until is when the lease ends, on the node's own time.Now. Without it a
	// Timed lock is taken to claim one TTL from the start of the call. If it
	// gives Lost, and the call's deadline is less than a TTL away, the claim and
	// the hold end at that deadline, since the lock may have cut its lease to fit.
	Until time.Time
	// Lost is closed when the lock learns that the hold is gone.
	Lost <-chan struct{}
	// Valid is the lock's own "do I still hold it?", for a lock that answers with
	// no call to the server. The worker asks between its other calls, and about
	// thirty times a TTL while it works. Valid and Lost must each report a loss
	// within two seconds of another client's grant: see the property notice.
	Valid func() bool
	// Session is the server's id for the session that the hold lives on: an
	// etcd lease, a ZooKeeper session, a PostgreSQL backend's process id or a
	// MySQL connection id. Without it, the end of any of the node's sessions
	// excuses the loss of the hold.
	Session int64
}

// The two certain answers. Wrap them or return them as they are.
var (
	ErrBusy    = errors.New("the lock is busy")
	ErrNotHeld = errors.New("the lock is not held")
)
