package pool

import (
	"context"
	"encoding/gob"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/locksim/locksim/internal/process"
	"github.com/locksim/locksim/internal/search"
)

// windDown is how long a cancelled case has to end by itself. One that waits
// for a frozen server would not, and nobody wants its result.
const windDown = time.Second

// Serve is the main loop of a worker process. It returns, with its servers
// stopped, when its input closes. The process must then exit.
func Serve(lookup func(name string) (search.Protocol, error)) {
	// Ctrl-C, timeout(1) and a closing terminal signal the whole process group,
	// and are the parent's to act on. Signals are caught and not ignored, which
	// servers would inherit.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	go beat(os.Stderr)
	replies := gob.NewEncoder(os.Stdout)
	os.Stdout = os.Stderr // a library that prints must not corrupt the replies
	defer process.StopAll()

	ctx, cancel := context.WithCancel(context.Background())
	requests, served := make(chan request), make(chan struct{})
	go func() {
		defer close(served)
		for q := range requests {
			if replies.Encode(newReply(run(ctx, lookup, q))) != nil {
				return
			}
		}
	}()
	go func() {
		defer cancel()
		read(os.Stdin, requests)
	}()
	select {
	case <-served:
		return
	case <-ctx.Done():
	}
	select {
	case <-served:
	case <-time.After(windDown):
	}
}

// read passes requests on until its input ends.
func read(input io.Reader, requests chan<- request) {
	defer close(requests)
	for decoder := gob.NewDecoder(input); ; {
		var q request
		if decoder.Decode(&q) != nil {
			return
		}
		requests <- q
	}
}

func run(ctx context.Context, lookup func(string) (search.Protocol, error), q request) (search.Case, error) {
	protocol, err := lookup(q.Protocol)
	if err != nil {
		return search.Case{}, err
	}
	return search.Local{}.Run(ctx, protocol, q.Job)
}
