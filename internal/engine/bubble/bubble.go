// Package bubble runs a function on simulated time, with seeded randomness, and
// says what went wrong when time freezes or goroutines are left behind.
package bubble

import (
	"errors"
	"fmt"
	"net"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// The watchdog counts its own ticks and not elapsed time, so a process that is
// suspended or starved is not taken for a frozen one.
const (
	tick         = 100 * time.Millisecond
	blockedTicks = 30   // before a goroutine that waits for something outside is blamed
	busyTicks    = 200  // before one that is still running is
	serverTicks  = 1800 // before a server is; its own waits are bounded well below this
)

// EmptyPools drops whatever any sync.Pool holds, which takes two collections.
// Libraries pool timers, as go-redis does for callers that wait for a connection.
// One that was made in a bubble is fatal to use outside it, and one that was made
// outside freezes a bubble's time.
func EmptyPools() {
	runtime.GC()
	runtime.GC()
}

// warmResolver has package net make its channels outside any bubble. If a case
// were the first to look a name up, the next to do so would be a fatal error.
var warmResolver = sync.OnceFunc(func() { _, _ = net.LookupHost("localhost") })

// Run calls f in a testing/synctest bubble. f must keep raising steps while it
// makes progress. Run returns where any leaked goroutines were started, or an
// error if time froze, in which case the bubble is abandoned. Randomness is
// global to the process, so calls must not overlap.
func Run(seed uint64, steps *atomic.Int64, f func()) (leak string, err error) {
	warmResolver()
	Seed(seed)
	defer unseed()
	defer EmptyPools()
	var id atomic.Value
	done := make(chan error, 1)
	go func() {
		// synctest.Test ends this goroutine if the race detector fired.
		err := errors.New("the race detector found a data race during the case")
		defer func() {
			if r := recover(); r != nil {
				err = fmt.Errorf("%v", r)
			}
			done <- err
		}()
		synctest.Test(new(testing.T), func(*testing.T) {
			id.Store(currentBubble())
			f()
		})
		err = nil
	}()
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	for last, still := steps.Load(), 0; ; {
		select {
		case err := <-done:
			if err != nil && strings.Contains(err.Error(), "blocked goroutines remain") {
				return leaks(id.Load().(string)), nil
			}
			return "", err
		case <-ticker.C:
		}
		if now := steps.Load(); now != last {
			last, still = now, 0
		} else if still++; still%10 == 0 && still >= blockedTicks && id.Load() != nil {
			if err := diagnose(id.Load().(string), still); err != nil {
				return "", err
			}
		}
	}
}
