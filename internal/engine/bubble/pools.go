package bubble

import (
	"runtime"
	_ "unsafe" // for go:linkname
)

// Go keeps these three names for packages that link to them.

//go:linkname agePools sync.poolCleanup
func agePools()

//go:linkname procPin runtime.procPin
func procPin() int

//go:linkname procUnpin runtime.procUnpin
func procUnpin()

// EmptyPools drops whatever any sync.Pool holds. Libraries pool timers, as go-redis does
// for callers that wait for a connection. A timer that was made in a bubble is fatal to
// use outside it, and a timer that was made outside freezes a bubble's time.
//
// A value is dropped once its pool has aged twice, as all do at each collection.
func EmptyPools() {
	for range 2 {
		if !agePoolsAlone() {
			runtime.GC()
		}
	}
}

// agePoolsAlone ages the pools at far less cost than a collection, if the process has one processor, as a
// worker process does. No other goroutine may be using a pool, and none can while this one is pinned to that processor.
func agePoolsAlone() (aged bool) {
	procPin()
	defer procUnpin()
	if runtime.GOMAXPROCS(0) > 1 {
		return false
	}
	agePools()
	return true
}
