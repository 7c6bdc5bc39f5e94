// Package retry has the waiting and retrying that the built-in locks share. A
// lock that is copied from the catalogue can import it, and so can your own.
//
// All its randomness comes from [sim.Node.Rand], so a case that uses it replays exactly.
package retry

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/locksim/locksim/sim"
)

// The bounds of the wait between attempts, before jitter.
const (
	minBackoff = 100 * time.Millisecond
	maxBackoff = time.Second
)

// AttemptID returns a random value, for one attempt to store as the lock's owner.
//
// Draw a new one for each attempt. If two attempts share a value, a late clean-up
// of the first can delete the hold that the second won.
func AttemptID(n *sim.Node) string { return fmt.Sprintf("%016x", n.Rand().Uint64()) }

// WhileBusy calls attempt until it returns anything but [sim.ErrBusy], and returns
// that result. The wait between attempts starts at about 100 ms, and doubles up to
// about a second.
//
// If ctx ends during a wait, WhileBusy returns the last attempt's ErrBusy and not
// ctx's error, because the lock was certainly not taken.
func WhileBusy(ctx context.Context, n *sim.Node, attempt func() (sim.Grant, error)) (sim.Grant, error) {
	for wait := minBackoff; ; wait = min(2*wait, maxBackoff) {
		grant, err := attempt()
		if !errors.Is(err, sim.ErrBusy) {
			return grant, err
		}
		if !Sleep(ctx, jitter(n, wait)) {
			return grant, err
		}
	}
}

// InBackground returns at once, and calls attempt on a new goroutine until it
// returns nil or the node stops. A lock uses it to remove whatever a call with no
// answer may have left on the server.
//
// The first attempt comes after about 100 ms, and each later one about a second
// after the last failed. An attempt's context ends after the node's TTL.
func InBackground(n *sim.Node, attempt func(ctx context.Context) error) {
	// Both waits are drawn here, so that the order of draws does not depend on Go's scheduler.
	firstWait := jitter(n, minBackoff)
	laterWait := jitter(n, maxBackoff)
	go func() {
		for wait := firstWait; Sleep(n.Context(), wait); wait = laterWait {
			ctx, cancel := context.WithTimeout(n.Context(), n.TTL())
			err := attempt(ctx)
			cancel()
			if err == nil {
				return
			}
		}
	}()
}

// Sleep waits until d has passed or ctx has ended, and reports whether ctx is still live.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// jitter returns a random duration within a quarter of d.
func jitter(n *sim.Node, d time.Duration) time.Duration {
	return d*3/4 + time.Duration(n.Rand().Int64N(int64(d/2)))
}
