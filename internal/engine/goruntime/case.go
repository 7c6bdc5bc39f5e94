package goruntime

import (
	"encoding/binary"
	"runtime"
	"strconv"
	"strings"
)

// preemption has how seldom a goroutine loses its turn at a point, for each kind of seed. Zero is never.
// Some races need one long stretch undisturbed, and others several switches close together.
var preemption = [...]uint64{0, 4, 64, 16}

// Start makes the caller's bubble a case. From then on its goroutines take turns, in an order that the seed gives.
func Start(seed uint64) { hooks.Start(seed, preemption[seed%uint64(len(preemption))]) }

// End ends every goroutine that is still on a node, without its deferred calls, and unlocks the mutexes that nodes hold.
func End() { hooks.End() }

// InCase reports whether the caller is in a bubble that Start has made a case.
func InCase() bool { return hooks != nil && hooks.InCase() }

// Fill fills b with seeded bytes. The caller must be in a case.
func Fill(b []byte) {
	for len(b) > 0 {
		var word [8]byte
		binary.LittleEndian.PutUint64(word[:], hooks.Random())
		b = b[copy(b, word[:]):]
	}
}

// Point is a place at which a pause can begin, and at which the caller may lose its turn.
func Point() {
	if hooks != nil {
		hooks.Point()
	}
}

// Shield keeps the caller from passing any point until it calls Unshield. The engine's code runs behind
// it, as a kernel's does: a saved seed counts points, and must not depend on how the engine is written.
func Shield() {
	if hooks != nil {
		hooks.Shield(1)
	}
}

// Unshield undoes one Shield.
func Unshield() {
	if hooks != nil {
		hooks.Shield(-1)
	}
}

// A Stack tells the top of one call stack from that of another.
type Stack = [24]uintptr

// ReadStack returns the caller's Stack, in a small part of the time of runtime.Callers. The caller must be in a case.
func ReadStack() Stack { return hooks.ReturnAddresses() }

// A MutexWait is a node's goroutine that waits for a mutex, and one that it waits for. Both are ids as in a stack dump.
type MutexWait struct {
	Node           int
	Waiter, Holder string
}

// MutexWaits returns the waits of the caller's case, oldest first. There are none outside a case.
func MutexWaits() (waits []MutexWait) {
	if InCase() {
		hooks.MutexWaits(func(node int, waiter, holder uint64) {
			waits = append(waits, MutexWait{node, strconv.FormatUint(waiter, 10), strconv.FormatUint(holder, 10)})
		})
	}
	return waits
}

// SharedMutex names the function in which a node first waited, while time passed, for a mutex
// that another node held. It is empty if none has, and outside a case.
func SharedMutex() string {
	if !InCase() {
		return ""
	}
	callers := hooks.SharedMutex()
	frames := runtime.CallersFrames(callers[:])
	for {
		frame, more := frames.Next()
		inGo := strings.HasPrefix(frame.Function, "sync.") || strings.HasPrefix(frame.Function, "runtime.")
		if !inGo || !more {
			return frame.Function
		}
	}
}
