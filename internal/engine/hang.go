package engine

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/engine/bubble"
	"github.com/locksim/locksim/internal/engine/goruntime"
	"github.com/locksim/locksim/internal/engine/tracer"
	"github.com/locksim/locksim/internal/text"
)

// A Hang is a worker's call that had not returned by the end of its case. Shard
// files and simrun's JSON have it, so its keys must not change.
type Hang struct {
	Client string `json:"client"`
	// Call is [Background] for a deadlock that no call is part of. Client is then the node.
	Call string `json:"call"`
	// Error is the last that the worker got from an earlier call to the lock, and
	// ErrorCall is the call that gave it. Both are empty if there was none.
	Error     string `json:"last_error,omitempty"`
	ErrorCall string `json:"last_error_call,omitempty"`
	// Stack has the lock's own frames, innermost first: a function on one line, and
	// its file:line on the next. It is set only if the case ran with [Options.TakesStacks].
	Stack string `json:"stack,omitempty"`
	// Source is the innermost few of those frames that are not its client's, as in a trace.Origin.
	Source []string `json:"-"`
	// Holders has, like Stack, the stack of each other goroutine that holds a mutex which the call waits
	// for, directly or through others. Deadlock says that the waits form a cycle.
	Holders  []string `json:"holders,omitempty"`
	Deadlock bool     `json:"deadlock,omitempty"`
	// Log has the last lines that the node wrote, if it is a child process. It is set along with Stack.
	Log string `json:"log,omitempty"`
}

// Background is the Call of a Hang of one of the lock's own goroutines.
const Background = "background work"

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
		for _, holder := range h.Holders {
			paragraph += "  A goroutine that holds a mutex which it needs is in:\n" + text.Indent(holder, "    ")
		}
		if h.Deadlock && len(h.Holders) > 0 {
			paragraph += "  These goroutines wait for one another's mutexes: a deadlock.\n"
		} else if h.Deadlock && h.Stack != "" {
			paragraph += "  It waits for a mutex that it locked itself, and never unlocked: a deadlock.\n"
		}
		if h.Log != "" {
			paragraph += "  Its process's log ends:\n" + text.Indent(h.Log+"\n", "    ")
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

// hangsOf describes the pending call of each of workers, and then any other deadlock.
func (w *world) hangsOf(workers []*worker, withStacks bool) (hangs Hangs) {
	var goroutines []bubble.GoroutineID // one for each hang
	for _, wk := range workers {
		hangs = append(hangs, Hang{Client: wk.client, Call: wk.call.name, Error: wk.trail.lastError, ErrorCall: wk.trail.errorCall})
		goroutines = append(goroutines, wk.trail.goroutine)
	}
	waits := mutexWaits(goruntime.MutexWaits())
	for _, wait := range waits.deadlocks(goroutines) {
		hangs = append(hangs, Hang{Client: w.processes[wait.Node].name, Call: Background})
		goroutines = append(goroutines, bubble.GoroutineID(wait.Waiter))
	}
	if !withStacks || len(hangs) == 0 {
		return hangs
	}
	if w.children != nil {
		for i, wk := range workers {
			hangs[i].describeChild(wk)
		}
		return hangs
	}
	stacks := bubble.Stacks()
	for i, g := range goroutines {
		hangs[i].Stack, hangs[i].Source = lockFrames(stacks[g]), tracer.Source(stacks[g])
		for _, holder := range waits.holders(g) {
			hangs[i].Deadlock = hangs[i].Deadlock || slices.Contains(waits.holders(holder), holder)
			if holder != g {
				hangs[i].Holders = append(hangs[i].Holders, cmp.Or(lockFrames(stacks[holder]), "(it has ended or returned, and left the mutex locked)\n"))
			}
		}
	}
	return hangs
}

// describeChild adds what a worker's child process can tell of its call.
func (h *Hang) describeChild(wk *worker) {
	child := wk.process.child
	stack := child.Stack(wk.index)
	for _, frame := range stack {
		h.Stack += fmt.Sprintf("%s\n    %s\n", frame.Function, frame.Place)
	}
	h.Source, h.Log = tracer.FrameSource(stack), child.Log()
}

// lockFrames prints the lock's own frames of a stack.
func lockFrames(frames []bubble.Frame) string {
	var out strings.Builder
	for _, frame := range frames {
		if isLocksFrame(frame) {
			fmt.Fprintf(&out, "%s\n    %s\n", frame.Function, frame.Place)
		}
	}
	return out.String()
}

// isLocksFrame reports whether a frame is not one of Go's runtime, of its patch, of the engine,
// or of the functions by which package sim hands a lock to the engine.
func isLocksFrame(frame bubble.Frame) bool {
	self := reflect.TypeFor[Hang]().PkgPath()
	hidden := []string{
		"runtime.", "time.runtimeNow", "sync.(*Mutex).sim", "sync.(*RWMutex).sim",
		self + ".", self + "/", strings.TrimSuffix(self, "internal/engine") + "sim.lower",
	}
	return !slices.ContainsFunc(hidden, func(prefix string) bool { return strings.HasPrefix(frame.Function, prefix) })
}
