// Package goruntime drives the patched Go runtime, in which one goroutine of a case runs at
// a time and a goroutine can be on a simulated node. Package patch has the patch, and package
// rebuild builds a program with it. This package links without it, and Check then says so.
package goruntime

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"sync"
)

// runtimeHooks is what the patch adds to the runtime. A node is opaque.
type runtimeHooks interface {
	// Start makes the caller's bubble a case, and End ends the goroutines that are on its nodes.
	Start(seed, preemptOneIn uint64)
	End()
	InCase() bool
	// Random draws from the stream of the caller's node.
	Random() uint64
	// Point is a place at which a pause can begin.
	Point()
	// Shield adds to a count. While that is above zero the caller passes no point.
	Shield(by int32)

	// ReturnAddresses reads from the top of the caller's stack, as far as that goes.
	ReturnAddresses() Stack
	NewNode(id int, host interface{ Point() }) any
	// Move puts the caller on a node, and returns what to move it back to.
	Move(to any) (from any)
	// ObeyPause waits for as long as the caller's node is paused.
	ObeyPause()
	SetPaused(node any, paused bool)
	SetWatched(node any, watched bool)
	SetClock(node any, offset int64, drift float64)

	// MutexWaits reports, by goroutine id, each goroutine of a node that waits for a mutex, with each that it waits for.
	MutexWaits(report func(node int, waiter, holder uint64))
	// SharedMutex returns the callers of a node's first long wait for another node's mutex, or zeros.
	SharedMutex() [4]uintptr
}

// hooks is nil on a stock runtime.
var hooks = findHooks()

func findHooks() runtimeHooks {
	patched, ok := any(new(runtime.Frames)).(interface{ Locksim() any })
	if !ok {
		return nil
	}
	found, _ := patched.Locksim().(runtimeHooks)
	return found
}

// Linked reports whether this program was built with the patch.
func Linked() bool { return hooks != nil }

// Variable is the environment variable that turns the patch off.
const Variable = "LOCKSIM_RUNTIME"

func setting() string { return strings.ToLower(strings.TrimSpace(os.Getenv(Variable))) }

// Off reports whether the user has turned the patch off.
func Off() bool { return setting() == "stock" }

// Setting returns an error if Variable has a value that means nothing.
func Setting() error {
	if Off() || setting() == "" || setting() == "patched" {
		return nil
	}
	return fmt.Errorf("%s is %q, and must be stock, patched or empty", Variable, os.Getenv(Variable))
}

// ErrOff is what Check returns if the user has turned the patch off.
var ErrOff = errors.New(Variable + " is stock")

var errAbsent = errors.New("only tests and simrun are rebuilt with it")

// SetAbsent records why the patch could not be applied. Call it before any case runs.
func SetAbsent(why error) { errAbsent = why }

var proven = sync.OnceValue(prove)

// Check returns nil if cases can use the patch, and otherwise why they cannot. It must be called outside any bubble.
func Check() error {
	switch {
	case Off():
		return ErrOff
	case !Linked():
		return errAbsent
	}
	return proven()
}
