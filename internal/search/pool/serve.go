package pool

import (
	"context"
	"encoding/gob"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/locksim/locksim/internal/search"
)

// cancelGrace is how long a cancelled case has to end by itself. One that waits
// for a frozen server would not, and nobody wants its result.
const cancelGrace = time.Second

// Serve is the main loop of a worker process, which has runner run each job. It returns when
// its input closes, and the process must then call process.StopAll and exit.
func Serve(runner search.Runner, lookup func(name string) (search.Protocol, error)) {
	// Ctrl-C, timeout(1) and a closing terminal signal the whole process group,
	// and are the parent's to act on. The worker catches the signals and does not
	// ignore them, because its servers would inherit an ignored signal.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	StartHeartbeats()
	replies := gob.NewEncoder(output())

	ctx, cancel := context.WithCancel(context.Background())
	requests, served := make(chan request), make(chan struct{})
	go func() {
		defer close(served)
		for req := range requests {
			c, err := runRequest(ctx, runner, lookup, req)
			if err := replies.Encode(newReply(c, err)); err != nil {
				return
			}
		}
	}()
	go func() {
		defer cancel()
		readRequests(input(), requests)
	}()
	select {
	case <-served:
		return
	case <-ctx.Done():
	}
	select {
	case <-served:
	case <-time.After(cancelGrace):
	}
}

// readRequests passes requests on until its input ends.
func readRequests(from io.Reader, requests chan<- request) {
	defer close(requests)
	decoder := gob.NewDecoder(from)
	for {
		var req request
		if err := decoder.Decode(&req); err != nil {
			return
		}
		requests <- req
	}
}

func runRequest(ctx context.Context, runner search.Runner, lookup func(string) (search.Protocol, error), req request) (search.Case, error) {
	protocol, err := lookup(req.Protocol)
	if err != nil {
		return search.Case{}, err
	}
	return runner.Run(ctx, protocol, req.Job)
}
