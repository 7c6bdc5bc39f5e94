package pool

import (
	"context"
	"encoding/gob"
	"os"
	"os/signal"
	"syscall"

	"github.com/locksim/locksim/internal/child"
	"github.com/locksim/locksim/internal/engine"
	"github.com/locksim/locksim/internal/search"
)

// Serve is the main loop of a worker process. It returns, with its servers
// stopped, when its input closes, which also happens if its parent is killed.
func Serve(lookup func(name string) (engine.Protocol, error)) {
	// Ctrl-C reaches the whole process group, and is the parent's to act on.
	// Signals are caught and not ignored, which servers would inherit.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt, syscall.SIGPIPE)
	replies := gob.NewEncoder(os.Stdout)
	os.Stdout = os.Stderr // a library that prints must not corrupt the replies
	defer child.StopAll()

	ctx, cancel := context.WithCancel(context.Background())
	requests := make(chan request)
	go func() {
		defer close(requests)
		defer cancel()
		for decoder := gob.NewDecoder(os.Stdin); ; {
			var q request
			if decoder.Decode(&q) != nil {
				return
			}
			requests <- q
		}
	}()
	for q := range requests {
		var r reply
		protocol, err := lookup(q.Protocol)
		if err == nil {
			r.Case, err = search.Local{}.Run(ctx, protocol, q.Job)
		}
		if err != nil {
			r.Error = err.Error()
		}
		if replies.Encode(r) != nil {
			return
		}
	}
}
