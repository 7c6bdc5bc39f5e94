package recipe

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/locksim/locksim/sim"
)

// The bounds of the wait between tries.
const (
	firstBackoff = 100 * time.Millisecond
	lastBackoff  = time.Second
)

// Owner returns a value that no other try has. A value that is reused lets a
// late clean-up of one try delete the hold of the next.
func Owner(n *sim.Node) string { return fmt.Sprintf("%016x", n.Rand().Uint64()) }

// Poll calls try, with jittered backoff, for as long as it answers sim.ErrBusy.
// If ctx ends between tries the answer is still a certain no.
func Poll(ctx context.Context, n *sim.Node, try func() (sim.Grant, error)) (sim.Grant, error) {
	for wait := firstBackoff; ; wait = min(2*wait, lastBackoff) {
		grant, err := try()
		if !errors.Is(err, sim.ErrBusy) || !Sleep(ctx, jitter(n, wait)) {
			return grant, err
		}
	}
}

// KeepTrying calls tidy in the background until it succeeds or the node stops.
// A lock uses it to remove whatever a call with no answer may have left.
func KeepTrying(n *sim.Node, tidy func(ctx context.Context) error) {
	// The jitter is drawn here so that the order of draws does not depend on the goroutine.
	first, later := jitter(n, firstBackoff), jitter(n, lastBackoff)
	go func() {
		for wait := first; Sleep(n.Context(), wait); wait = later {
			ctx, cancel := context.WithTimeout(n.Context(), n.TTL())
			err := tidy(ctx)
			cancel()
			if err == nil {
				return
			}
		}
	}()
}

// Sleep waits for d, and reports false if ctx ended first.
func Sleep(ctx context.Context, d time.Duration) bool {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
		return ctx.Err() == nil
	case <-ctx.Done():
		return false
	}
}

func jitter(n *sim.Node, d time.Duration) time.Duration {
	return d*3/4 + time.Duration(n.Rand().Int64N(int64(d/2)))
}
