package survey

import (
	"fmt"
	"runtime"
	"slices"
	"sync"

	"github.com/locksim/locksim/internal/engine/bubble"
	"github.com/locksim/locksim/internal/engine/goruntime"
	"github.com/locksim/locksim/internal/engine/tracer"
)

// A site is where a point is. Its place is empty unless that is in the lock's own code, and not in its client's.
type site struct {
	place      string
	readsClock bool
}

// siteDepth is enough to get from the patch's hook, through a call such as context.WithTimeout, to the lock.
// A Stack must have each of those frames. Its other half is room for our own, and for the compiler's wrappers.
const siteDepth = len(goruntime.Stack{}) / 2

var (
	sitesMu sync.Mutex
	sites   = map[goruntime.Stack]site{}
)

var clockReads = []string{"time.Now", "time.Since", "time.Until"}

func callerSite() site {
	const ownFrames = 4 // from runtime.Callers to Surveyor.Point
	current := goruntime.ReadStack()
	sitesMu.Lock()
	defer sitesMu.Unlock()
	found, known := sites[current]
	if known {
		return found
	}
	var stack []bubble.Frame
	counters := make([]uintptr, siteDepth)
	frames := runtime.CallersFrames(counters[:runtime.Callers(ownFrames, counters)])
	for more := true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		stack = append(stack, bubble.Frame{Function: frame.Function, Place: fmt.Sprint(frame.File, ":", frame.Line)})
		found.readsClock = found.readsClock || slices.Contains(clockReads, frame.Function)
	}
	found.place = tracer.Caller(stack)
	sites[current] = found
	return found
}
