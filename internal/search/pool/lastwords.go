package pool

import (
	"strings"
	"sync"
)

// lastWords keeps what a worker printed, from its panic on if it had one.
type lastWords struct {
	mu    sync.Mutex
	words string
}

func (l *lastWords) Write(b []byte) (int, error) {
	const most = 3000
	l.mu.Lock()
	defer l.mu.Unlock()
	l.words += string(b)
	if i := max(strings.Index(l.words, "panic: "), strings.Index(l.words, "fatal error: ")); i >= 0 {
		l.words = l.words[i:min(i+most, len(l.words))]
	} else {
		l.words = l.words[max(0, len(l.words)-most):]
	}
	return len(b), nil
}

func (l *lastWords) text() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return strings.TrimRight("\n"+l.words, "\n")
}
