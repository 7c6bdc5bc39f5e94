package pool

import (
	"strings"
	"sync"
)

// maxStderr is how many bytes of a worker's standard error are kept.
const maxStderr = 3000

// A stderrExcerpt keeps the part of a worker's standard error that best explains
// its death: the start of its panic if it had one, and otherwise the end.
type stderrExcerpt struct {
	mu   sync.Mutex
	kept string
}

func (e *stderrExcerpt) Write(b []byte) (int, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	all := e.kept + string(b)
	start := max(strings.Index(all, "panic: "), strings.Index(all, "fatal error: "))
	if start < 0 {
		start = max(0, len(all)-maxStderr)
	}
	e.kept = all[start:min(start+maxStderr, len(all))]
	return len(b), nil
}

// text returns the excerpt after a line break, to end an error message. An empty excerpt gives "".
func (e *stderrExcerpt) text() string {
	e.mu.Lock()
	defer e.mu.Unlock()
	return strings.TrimRight("\n"+e.kept, "\n")
}
