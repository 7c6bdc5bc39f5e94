package bubble

import (
	"cmp"
	cryptorand "crypto/rand"
	"errors"
	"fmt"
	mathrand "math/rand"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/locksim/locksim/internal/engine/driver"
)

// An assumption is something that this package needs of Go's runtime, and that
// a new release or a GODEBUG setting could take away.
type assumption struct {
	claim string
	check func() error
}

// assumptions is in order: a check may rely on the claims before it. No check
// leaves a goroutine behind, since the user's tests may look for leaks.
var assumptions = []assumption{
	{"synctest.Test runs a function when it is given a new testing.T", checkBubble},
	{"a bubble's clock starts before the servers' epoch, and moves only by what is slept", checkClock},
	{"only a bubble's clock has no monotonic reading", checkMonotonicReading},
	{"a stack dump gives each goroutine's bubble, state, functions and creator", checkStackDumps},
	{"crypto/rand reads from the Reader that locksim installs", checkCryptoRand},
}

// stockAssumptions are those that the patched runtime can do without.
var stockAssumptions = []assumption{
	{"GODEBUG=randseednop=0 lets math/rand's global source be seeded", checkMathRand},
	{"a sync.Pool is empty once it has aged twice", checkPools},
}

// held has the claims that have been checked. A failure is not kept,
// because its cause may be a setting that lasts for one test.
var held = map[string]bool{}

// checkRuntime returns an error that names the first assumption that does not hold.
func checkRuntime(patched bool) error {
	needed := assumptions
	if !patched {
		needed = slices.Concat(assumptions, stockAssumptions)
	}
	for _, a := range needed {
		if held[a.claim] {
			continue
		}
		if err := a.check(); err != nil {
			return fmt.Errorf("simulated time cannot run on %s: locksim assumes that %s, and here it is not so: %w",
				runtime.Version(), a.claim, err)
		}
		held[a.claim] = true
	}
	return nil
}

// runAndWait calls f in a bubble, with no watchdog.
func runAndWait(f func()) error {
	b := start(f)
	<-b.done
	if b.leaked {
		return errors.New("synctest.Test panicked after the function had returned")
	}
	return b.err
}

func checkBubble() error {
	ran := false
	if err := runAndWait(func() { ran = true }); err != nil {
		return err
	}
	if !ran {
		return errors.New("the function was not called")
	}
	return nil
}

func checkClock() error {
	const sleep = time.Millisecond
	var before, after time.Time
	err := runAndWait(func() {
		before = time.Now()
		time.Sleep(sleep)
		after = time.Now()
	})
	switch {
	case err != nil:
		return err
	case !before.Before(driver.Epoch):
		return fmt.Errorf("it starts at %v", before.UTC())
	case after.Sub(before) != sleep:
		return fmt.Errorf("a sleep of %v took %v", sleep, after.Sub(before))
	}
	return nil
}

func checkMonotonicReading() error {
	if inBubble() {
		return errors.New("the real clock has none")
	}
	recognised := false
	if err := runAndWait(func() { recognised = inBubble() }); err != nil {
		return err
	}
	if !recognised {
		return errors.New("a bubble's clock has one")
	}
	return nil
}

// checkStackDumps blocks goroutines in known ways, and looks for them in a dump.
func checkStackDumps() error {
	var self goroutine
	var mu sync.Mutex
	started, release := make(chan struct{}), make(chan struct{})
	mu.Lock()
	b := start(func() {
		self = currentGoroutine()
		inside := make(chan struct{})
		defer close(inside)
		go receiveFrom(inside)
		go receiveFrom(release)
		go lockAndUnlock(&mu)
		close(started)
		<-release
	})
	defer func() {
		mu.Unlock()
		close(release)
		<-b.done
	}()
	select {
	case <-started:
	case <-b.done:
		return b.err
	}
	if self.bubble == 0 || !self.isRunning() {
		return errors.New("a goroutine's own stack does not show it running in a bubble")
	}

	// synctest.Wait waits only for durable blocks, so this polls. A busy machine
	// gets many dumps, and a dump in which all have blocked needs few repeats.
	const maxDumps, maxSettledDumps = 10_000, 10
	var err error
	for dumps, settled := 0, 0; dumps < maxDumps && settled < maxSettledDumps; dumps++ {
		goroutines := goroutinesIn(self.bubble)
		err = cmp.Or(
			findGoroutine(goroutines, receiveFrom, durablyBlocked),
			findGoroutine(goroutines, receiveFrom, blockedOutside),
			findGoroutine(goroutines, lockAndUnlock, blockedOnMutex),
		)
		if err == nil {
			break
		}
		if !slices.ContainsFunc(goroutines, goroutine.isRunning) {
			settled++
		}
		time.Sleep(time.Millisecond)
	}
	return err
}

// findGoroutine looks for a goroutine that this package started, in a given function and state.
func findGoroutine(goroutines []goroutine, function any, want state) error {
	ourPackage := reflect.TypeFor[bubble]().PkgPath()
	for _, g := range goroutines {
		if g.state == want && strings.Contains(g.stack, functionName(function)) && strings.HasPrefix(g.creator, ourPackage) {
			return nil
		}
	}
	return fmt.Errorf("a goroutine that is %s was not recognised", want)
}

func receiveFrom(c <-chan struct{}) { <-c }

func lockAndUnlock(mu *sync.Mutex) {
	mu.Lock()
	defer mu.Unlock()
}

func functionName(f any) string { return runtime.FuncForPC(reflect.ValueOf(f).Pointer()).Name() }

// checkMathRand looks for its draw anywhere early in the seed's sequence,
// because a parallel test may be drawing from the global source too.
func checkMathRand() error {
	const value, maxDraws = 1, 1 << 24
	seed(value)
	defer unseed()
	drawn := mathrand.Int63()
	sequence := mathrand.NewSource(value)
	for range maxDraws {
		if sequence.Int63() == drawn {
			return nil
		}
	}
	return errors.New("rand.Seed had no effect")
}

func checkCryptoRand() error {
	defer cryptoReader.set(nil)
	var texts [2]string
	err := runAndWait(func() {
		for i := range texts {
			seedCryptoRand(1)
			texts[i] = cryptorand.Text()
		}
	})
	if err == nil && texts[0] != texts[1] {
		return errors.New("one seed gave two results, as it does if the program has replaced crypto/rand.Reader")
	}
	return err
}

func checkPools() error {
	var pool sync.Pool
	pool.Put(new(int))
	EmptyPools()
	if pool.Get() != nil {
		return errors.New("a pool kept its value")
	}
	return nil
}
