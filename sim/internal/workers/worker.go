package workers

import (
	"context"
	"errors"
	"io"
	"os"
	"testing"

	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/search/pool"
)

// A worker is a process that runs the test's cases, and the file that takes its standard output.
type worker struct {
	*pool.Worker
	stdout  *os.File
	printed int64 // by the end of its last case
}

var errPrints = errors.New("its cases log or print, and another process would not show that")

// startWorker returns a worker that has run each of the samples with the same result.
func startWorker(ctx context.Context, call Call, protocol string, samples []sample) (*worker, error) {
	cmd, err := call.command()
	if err != nil {
		return nil, err
	}
	stdout, err := os.CreateTemp("", "locksim-worker-")
	if err != nil {
		return nil, err
	}
	_ = os.Remove(stdout.Name()) // it lasts while it is open
	cmd.Stdout = stdout
	process, err := pool.StartWorker(cmd)
	if err != nil {
		return nil, errors.Join(err, stdout.Close())
	}
	w := &worker{Worker: process, stdout: stdout}
	if err := w.prove(ctx, protocol, samples); err != nil {
		w.stop()
		return nil, err
	}
	return w, nil
}

// run runs a job. The error is errPrints if the case had none of its own and printed, as it does by failing any test.
func (w *worker) run(ctx context.Context, protocol string, job search.Job) (search.Case, error) {
	c, err := w.Run(ctx, protocol, job)
	if err != nil {
		return c, err
	}
	before := w.printed
	w.printed, err = w.stdout.Seek(0, io.SeekEnd)
	if err == nil && w.printed > before {
		err = errPrints
	}
	return c, err
}

func (w *worker) stop() {
	w.Stop()
	_ = w.stdout.Close() // nothing is kept
}

// A failingWithTest is the Runner inside a worker. It makes an error of a failure of the worker's own test, which nobody else would see.
type failingWithTest struct {
	search.Runner
	t *testing.T
}

// Run implements search.Runner.
func (r failingWithTest) Run(ctx context.Context, p search.Protocol, job search.Job) (search.Case, error) {
	c, err := r.Runner.Run(ctx, p, job)
	if err == nil && r.t.Failed() {
		err = errors.New("the test failed in a worker process")
	}
	return c, err
}
