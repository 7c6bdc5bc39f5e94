package tracer

import (
	"path"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/engine/lockname"
)

// A Frame is one call on a stack in a child process.
type Frame struct {
	Function string `json:"function"`
	Place    string `json:"place"` // file:line
	// Library says that it is not in the user's own code.
	Library bool `json:"library"`
}

// FrameSource is Source for a stack in a child process.
func FrameSource(stack []Frame) (source []string) {
	for _, f := range stack {
		isLocks := !f.Library || lockname.Pattern.MatchString(f.Function) || lockname.Pattern.MatchString(path.Base(f.Place))
		if isLocks && len(source) < maxFrames {
			source = append(source, f.Place)
		}
	}
	return source
}

// childThreads is allGoroutines for the pending calls of a node that is a child process.
func (t *Tracer) childThreads(node string) (threads []goroutine) {
	t.mu.Lock()
	calls := t.calls
	t.mu.Unlock()
	for i, c := range calls {
		if c.Node == node && c.Stack != nil && c.to == history.Never {
			threads = append(threads, goroutine{id: c.goroutine, label: i + 1, source: FrameSource(c.Stack()), inClient: true})
		}
	}
	return threads
}
