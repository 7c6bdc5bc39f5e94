package engine

import (
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/locksim/locksim/internal/engine/bubble"
)

// traps are the pauses that wait for a point in one node's own code: a clock read, or
// something that may wait. The node's goroutines count the points, so it has a mutex.
type traps struct {
	process *process

	mu    sync.Mutex
	armed []*trap
}

type trap struct {
	left   int
	sprung func(place string) // called on the goroutine that stops
}

// arm has the node stop at its nth point from now.
func (ts *traps) arm(n int, sprung func(place string)) *trap {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	t := &trap{n, sprung}
	ts.armed = append(ts.armed, t)
	ts.watch()
	return t
}

// disarm drops t, which may have sprung.
func (ts *traps) disarm(t *trap) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	ts.armed = slices.DeleteFunc(ts.armed, func(other *trap) bool { return other == t })
	ts.watch()
}

// watch has the runtime report the node's points for as long as a trap or the survey needs them.
func (ts *traps) watch() {
	ts.process.runtime.SetWatched(len(ts.armed) > 0 || ts.process.world.survey != nil)
}

// count is called at each point, by the goroutine that has reached it.
func (ts *traps) count() {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	for _, t := range ts.armed {
		t.left--
		if t.left == 0 {
			ts.process.runtime.SetPaused(true)
			t.sprung(callerPlace())
		}
	}
}

// callerPlace names the innermost few of the caller's own frames, on one line.
func callerPlace() string {
	const shown = 3
	callers := make([]uintptr, 16)
	frames := runtime.CallersFrames(callers[:runtime.Callers(1, callers)])
	var names []string
	for more := true; more && len(names) < shown; {
		var frame runtime.Frame
		frame, more = frames.Next()
		if isLocksFrame(bubble.Frame{Function: frame.Function}) {
			names = append(names, frame.Function)
		}
	}
	return strings.Join(names, ", in ")
}
