// Package bubble runs a function on simulated time, with seeded randomness, and
// says what went wrong when time freezes or goroutines are left behind.
//
// It relies on details of Go's runtime that are not promised. assumptions.go
// lists them, and checks them before the first run.
package bubble

import (
	"errors"
	"fmt"
	"net"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/locksim/locksim/internal/engine/goruntime"
)

// Options say how to run a function in a bubble.
type Options struct {
	// Seed seeds math/rand and crypto/rand and, on the patched runtime, every choice that Go makes.
	Seed uint64
	// Patched makes the bubble a case of package goruntime, whose Check must have passed.
	Patched bool
	// Steps is a counter that the function keeps raising while it makes progress.
	Steps *atomic.Int64
	// InServer reports whether a goroutine's stack shows that it is working for a
	// server. Such a goroutine may keep time still for much longer than others.
	InServer func(stack string) bool
}

// Run calls f in a testing/synctest bubble. If goroutines outlive f, leak names
// the functions that started them.
//
// An error means that f did not run to its end: Go's runtime is not as this
// package assumes, or f panicked, deadlocked or froze time. A frozen bubble is
// abandoned. A data race is an error too, under the race detector.
//
// Randomness is global to the process, so calls must not overlap.
func Run(opts Options, f func()) (leak string, err error) {
	if err := checkRuntime(opts.Patched); err != nil {
		return "", err
	}
	warmResolver()
	if opts.Patched {
		f = asCase(opts.Seed, f)
	} else {
		seed(opts.Seed)
		defer unseed()
		defer EmptyPools()
	}

	dog := watchdog{steps: opts.Steps, inServer: opts.InServer, patched: opts.Patched}
	ticker := time.NewTicker(tickInterval)
	defer ticker.Stop()
	b := start(f)
	for {
		select {
		case <-b.done:
			if b.leaked {
				return leakSites(b.id.Load()), nil
			}
			return "", b.err
		case <-ticker.C:
			if err := dog.tick(b.id.Load()); err != nil {
				return "", err
			}
		}
	}
}

func asCase(seed uint64, f func()) func() {
	return func() {
		goruntime.Start(seed)
		defer goruntime.End()
		f()
	}
}

// warmResolver has package net make its channels outside any bubble. If a case
// were the first to look a name up, the next look-up would be a fatal error.
var warmResolver = sync.OnceFunc(func() { _, _ = net.LookupHost("localhost") })

// A bubble is one call of synctest.Test.
type bubble struct {
	id   atomic.Uint64 // as stack dumps give it; zero until the function has begun
	done chan struct{}

	// These may be read once done is closed. At most one of them is set.
	leaked bool
	err    error
}

var errDataRace = errors.New("the race detector found a data race during the case")

// start calls f in a new bubble, and does not wait for it.
func start(f func()) *bubble {
	b := &bubble{done: make(chan struct{})}
	go b.run(f)
	return b
}

// run tells how the bubble ended from how far it got. synctest.Test panics if
// blocked goroutines remain: that is a leak if f has returned, and a deadlock if
// f has not. It ends the calling goroutine if the race detector fired.
func (b *bubble) run(f func()) {
	var fReturned, testReturned bool
	defer close(b.done)
	defer func() {
		r := recover()
		switch {
		case b.err != nil: // f panicked, which explains whatever followed
		case r != nil && fReturned:
			b.leaked = true
		case r != nil:
			b.err = fmt.Errorf("%v", r)
		case !testReturned:
			b.err = errDataRace
		}
	}()
	synctest.Test(new(testing.T), func(*testing.T) {
		// Package testing must not see a panic: it crashes on a T that it did not make.
		defer b.recoverPanic()
		b.id.Store(currentGoroutine().bubble)
		f()
		fReturned = true
	})
	testReturned = true
}

func (b *bubble) recoverPanic() {
	r := recover()
	if r != nil {
		b.err = fmt.Errorf("the simulation panicked: %v\n\n%s", r, debug.Stack())
	}
}
