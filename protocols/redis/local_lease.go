package redis

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/locksim/locksim/protocols/retry"
	"github.com/locksim/locksim/sim"
)

// A localLease is what a holder knows of its lease without asking the server: a
// deadline, on the monotonic clock, before which the key cannot expire. The lease ends
// for good when that deadline passes, when a renewal is refused, or when end is called.
type localLease struct {
	ctx    context.Context // ends with the lease
	cancel context.CancelFunc
	// expiry ends the lease at the deadline. It is a timer of its own, so that it
	// fires while a renewal hangs.
	expiry *time.Timer

	mu       sync.Mutex
	deadline time.Time
}

// newLocalLease returns a lease that also ends if ctx does. If the deadline has passed, it has ended already.
func newLocalLease(ctx context.Context, deadline time.Time) *localLease {
	l := &localLease{deadline: deadline}
	l.ctx, l.cancel = context.WithCancel(ctx)
	if !l.valid() {
		l.cancel()
	}
	l.expiry = time.AfterFunc(time.Until(deadline), l.cancel)
	return l
}

// valid reports whether the lease is live. It reads the clock, because a process that
// wakes from a pause may ask before the timer has fired.
func (l *localLease) valid() bool { return l.ctx.Err() == nil && time.Now().Before(l.until()) }

// lost returns a channel that is closed when the lease ends, for whatever reason.
func (l *localLease) lost() <-chan struct{} { return l.ctx.Done() }

func (l *localLease) end() {
	l.expiry.Stop()
	l.cancel()
}

func (l *localLease) until() time.Time {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.deadline
}

// keepAlive calls renew once in each interval, and returns when the lease has ended.
// renew must give the key a full TTL or return an error, which is sim.ErrNotHeld if
// the key is no longer the holder's. After any other error it is soon called again.
func (l *localLease) keepAlive(ttl, interval time.Duration, renew func(context.Context) error) {
	defer l.end()
	// With these, three renewals can hang before a lease is over, and none starts or gives up just as it ends.
	timeout, retryWait := ttl/5, ttl/20
	// A renewal that is overdue still waits a moment, so that it does not race the holder's next call.
	untilDue := func() time.Duration { return max(time.Until(l.until())-ttl+interval, time.Millisecond) }

	wait := untilDue()
	for retry.Sleep(l.ctx, wait) {
		// The server starts the TTL later than this, however long its answer takes.
		asked := time.Now()
		ctx, cancel := context.WithTimeout(l.ctx, timeout)
		err := renew(ctx)
		cancel()
		switch {
		case errors.Is(err, sim.ErrNotHeld):
			return
		case err != nil:
			wait = retryWait
		default:
			l.extend(asked.Add(ttl))
			wait = untilDue()
		}
	}
}

// extend moves the deadline, unless it has passed: the holder may have been told so.
func (l *localLease) extend(deadline time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if time.Now().Before(l.deadline) {
		l.deadline = deadline
		l.expiry.Reset(time.Until(deadline))
	}
}
