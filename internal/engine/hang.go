package engine

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/engine/bubble"
	"github.com/locksim/locksim/internal/text"
)

// A Hang is a worker's call that had not returned by the end of its case. Shard
// files and simrun's JSON have it, so its keys must not change.
type Hang struct {
	Client string `json:"client"`
	Call   string `json:"call"`
	// Error is the last that the worker got from an earlier call to the lock, and
	// ErrorCall is the call that gave it. Both are empty if there was none.
	Error     string `json:"last_error,omitempty"`
	ErrorCall string `json:"last_error_call,omitempty"`
	// Stack has the lock's own frames, innermost first: a function on one line, and
	// its file:line on the next. It is set only if the case ran with [Options.TakesStacks].
	Stack string `json:"stack,omitempty"`
}

// Hangs are the calls that hung in one case, in the order of their workers.
type Hangs []Hang

// String gives each hang a paragraph. It is empty if there are none.
func (hangs Hangs) String() string {
	var paragraphs []string
	for _, h := range hangs {
		paragraph := fmt.Sprintf("%s's %s never returned.\n", h.Client, h.Call)
		if h.ErrorCall != "" {
			paragraph += fmt.Sprintf("  The last error before it came from %s: %s\n", h.ErrorCall, h.Error)
		}
		if h.Stack != "" {
			paragraph += "  It was waiting in:\n" + text.Indent(h.Stack, "    ")
		}
		paragraphs = append(paragraphs, paragraph)
	}
	return strings.Join(paragraphs, "\n")
}

// After returns a message with the hangs, if there are any, indented below it.
func (hangs Hangs) After(message string) string {
	return strings.TrimRight(message+"\n\n"+text.Indent(hangs.String(), "  "), "\n")
}

// TakesStacks reports whether a case's hangs get their stacks. A dump stops the world,
// so it is left to a traced run, unless the case could not be run again as it was.
func (o Options) TakesStacks() bool { return o.Trace || o.Wall }

// A trail is what a worker keeps in case one of its calls hangs.
type trail struct {
	goroutine            bubble.GoroutineID
	lastError, errorCall string
	onlyBusy             bool // lastError only says that the lock was taken
}

// begin must be called on the worker's own goroutine.
func (t *trail) begin() { t.goroutine = bubble.CurrentID() }

// note keeps the error of a call to the lock that has returned. A busy lock is
// routine, so that answer replaces no other kind of error.
func (t *trail) note(call string, op history.Op) {
	toResource := op.Kind == history.Read || op.Kind == history.Write
	busy := op.Kind == history.Acquire && op.Outcome == history.No
	hidesAnother := busy && t.errorCall != "" && !t.onlyBusy
	if op.Outcome != history.OK && !toResource && !hidesAnother {
		t.lastError, t.errorCall, t.onlyBusy = op.Error, call, busy
	}
}

// hungWorkers returns the live workers whose calls are still pending.
func (w *world) hungWorkers() []*worker {
	return slices.DeleteFunc(slices.Clone(w.workers), func(wk *worker) bool { return wk.call == nil || wk.process.crashed })
}

// hangsOf describes the pending call of each of workers.
func hangsOf(workers []*worker, withStacks bool) (hangs Hangs) {
	var stacks map[bubble.GoroutineID][]bubble.Frame
	if withStacks && len(workers) > 0 {
		stacks = bubble.Stacks()
	}
	for _, wk := range workers {
		hangs = append(hangs, Hang{
			Client: wk.client, Call: wk.call.name, Error: wk.trail.lastError, ErrorCall: wk.trail.errorCall,
			Stack: lockFrames(stacks[wk.trail.goroutine]),
		})
	}
	return hangs
}

// lockFrames prints a worker's stack without the frames of Go's runtime, of the
// engine, and of the functions by which package sim hands a lock to the engine.
func lockFrames(frames []bubble.Frame) string {
	self := reflect.TypeFor[Hang]().PkgPath()
	hidden := []string{"runtime.", self + ".", self + "/", strings.TrimSuffix(self, "internal/engine") + "sim.lower"}
	var out strings.Builder
	for _, frame := range frames {
		if !slices.ContainsFunc(hidden, func(prefix string) bool { return strings.HasPrefix(frame.Function, prefix) }) {
			fmt.Fprintf(&out, "%s\n    %s\n", frame.Function, frame.Place)
		}
	}
	return out.String()
}
