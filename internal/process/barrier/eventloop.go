package barrier

import (
	"sync/atomic"

	"github.com/locksim/locksim/internal/process"
)

// An EventLoop is what the one working thread of a server such as Redis shows of itself. A Watch that follows
// it asks that thread whether it is idle, which costs a fraction of asking the kernel about every thread.
type EventLoop struct {
	shared *process.Shared[loopState]
}

// loopState is the file that ../shim/eventloop.c maps.
type loopState struct {
	asked, answered atomic.Uint32
	stirred         atomic.Int32
}

// NewEventLoop is for a process that will run with the shim's eventloop.c.
func NewEventLoop(dir *process.Dir) (*EventLoop, error) {
	shared, err := process.NewShared[loopState](dir, "loop")
	if err != nil {
		return nil, err
	}
	return &EventLoop{shared}, nil
}

// Env returns what the process's environment needs.
func (l *EventLoop) Env() string { return "LOCKSIM_LOOP=" + l.shared.Path }

// Close frees the EventLoop, once the process has been killed.
func (l *EventLoop) Close() error { return l.shared.Close() }

// Follow has w use the loop of the process that it watches.
func (l *EventLoop) Follow(w *Watch) {
	w.loop = l.shared.Value
	w.loop.stirred.Store(1)
}

// turnsBeforeSignal is how often a Watch yields to a thread that a request may have woken, before it wakes that thread itself.
const turnsBeforeSignal = 3

// loopIsIdle reports whether the process has dealt with all that was done to it, and can do no more when its output is read.
// If not, only the kernel can tell.
func (w *Watch) loopIsIdle() bool {
	if w.loop == nil || w.loop.stirred.Load() != 0 {
		return false
	}
	question := w.loop.asked.Add(1)
	spin := process.After(spinFor)
	for turns := 0; w.loop.answered.Load() != question; turns++ {
		if turns == turnsBeforeSignal {
			_ = signalTask(w.root, w.root, timeoutSignal) // the kernel tells of a process that has gone
		}
		if turns > turnsBeforeSignal && spin.Passed() {
			return false
		}
		yield()
	}
	return w.loop.stirred.Load() == 0
}

// trustLoop is for a process that is quiet and has no output left.
func (w *Watch) trustLoop() {
	if w.loop != nil && len(w.members) == 1 {
		w.loop.stirred.Store(0)
	}
}
