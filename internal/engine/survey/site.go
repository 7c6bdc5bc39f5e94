package survey

import (
	"fmt"
	"runtime"
	"slices"
	"sync"

	"github.com/locksim/locksim/internal/engine/bubble"
	"github.com/locksim/locksim/internal/engine/tracer"
)

// A site is where a point is. Its place is empty unless that is in the lock's own code, and not in its client's.
type site struct {
	place      string
	readsClock bool
}

// callers is deep enough to get from the patch's hook, through a call such as context.WithTimeout, to the lock.
type callers [12]uintptr

var (
	sitesMu sync.Mutex
	sites   = map[callers]site{}
)

var clockReads = []string{"time.Now", "time.Since", "time.Until"}

func callerSite() site {
	const ownFrames = 4 // from runtime.Callers to Surveyor.Point
	var counters callers
	depth := runtime.Callers(ownFrames, counters[:])
	sitesMu.Lock()
	defer sitesMu.Unlock()
	found, known := sites[counters]
	if known {
		return found
	}
	var stack []bubble.Frame
	frames := runtime.CallersFrames(slices.Clone(counters[:depth]))
	for more := true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		stack = append(stack, bubble.Frame{Function: frame.Function, Place: fmt.Sprint(frame.File, ":", frame.Line)})
		found.readsClock = found.readsClock || slices.Contains(clockReads, frame.Function)
	}
	found.place = tracer.Caller(stack)
	sites[counters] = found
	return found
}
