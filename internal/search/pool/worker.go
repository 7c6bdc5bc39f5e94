package pool

import (
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"time"

	"github.com/locksim/locksim/internal/search"
)

// stopGrace is how long a live worker has to stop its servers before it is killed.
const stopGrace = 20 * time.Second

// A Worker is one process that runs cases, as its parent sees it.
type Worker struct {
	cmd       *exec.Cmd
	stdin     io.Closer
	replyPipe io.Closer
	requests  *gob.Encoder
	replies   *gob.Decoder
	stderr    stderrExcerpt
	monitor   heartbeatMonitor

	exited  chan struct{}
	exitErr error // may be read once exited is closed
}

// StartWorker starts a command that calls Serve. The caller must call Stop.
func StartWorker(cmd *exec.Cmd) (*Worker, error) {
	w := &Worker{cmd: cmd, exited: make(chan struct{})}
	// A case does one thing at a time, and a second thread only adds hand-offs.
	cmd.Env = append([]string{"GOMAXPROCS=1", "GOGC=400"}, cmd.Environ()...)
	w.monitor.stderr = &w.stderr
	cmd.Stderr, cmd.WaitDelay, cmd.SysProcAttr = &w.monitor, time.Second, diesWithParent()
	replies, workersEnd, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer workersEnd.Close()
	sendReplies(cmd, workersEnd)
	stdin, err := cmd.StdinPipe()
	if err == nil {
		started := make(chan error)
		go w.run(started)
		err = <-started
	}
	if err != nil {
		return nil, errors.Join(err, replies.Close())
	}
	w.stdin, w.replyPipe, w.requests, w.replies = stdin, replies, gob.NewEncoder(stdin), gob.NewDecoder(replies)
	return w, nil
}

// run keeps a thread for the worker's whole life, because the kernel sends the
// parent-death signal when the thread that forked it ends.
func (w *Worker) run(started chan<- error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	err := w.cmd.Start()
	started <- err
	if err == nil {
		w.exitErr = w.cmd.Wait()
		close(w.exited)
	}
}

// Run has the worker run one job on the named protocol. An error is the case's own, or says how the worker ended.
func (w *Worker) Run(ctx context.Context, protocol string, job search.Job) (search.Case, error) {
	r, err := w.ask(ctx, request{protocol, job})
	return r.Case, cmp.Or(err, r.err())
}

// ask has the worker run one job. After an error the worker is gone.
func (w *Worker) ask(ctx context.Context, req request) (reply, error) {
	var r reply
	var err error
	answered := make(chan struct{})
	go func() {
		defer close(answered)
		err = w.requests.Encode(req)
		if err == nil {
			err = w.replies.Decode(&r)
		}
	}()
	alive := w.monitor.await(ctx, answered, frozenTicks)
	switch {
	case !alive:
		w.kill()
		return reply{}, fmt.Errorf("%w: process %d gave no sign of life for %v, and was killed%s",
			errFrozen, w.cmd.Process.Pid, frozenTicks*tick, w.stderr.text())
	case ctx.Err() != nil:
		w.Stop()
		return reply{}, ctx.Err()
	case err != nil:
		w.Stop()
		return reply{}, fmt.Errorf("the worker ended (%w)%s", cmp.Or(w.exitErr, err), w.stderr.text())
	}
	return r, nil
}

// Stop lets the worker stop its servers, and kills it if it is frozen or takes too long.
// The servers of a worker that is killed end a moment after it.
func (w *Worker) Stop() {
	_ = w.stdin.Close()
	ctx, cancel := context.WithTimeout(context.Background(), stopGrace)
	defer cancel()
	w.monitor.await(ctx, w.exited, stoppingTicks)
	w.kill()
}

// EndedWell reports whether a worker that has been stopped exited by itself, with status 0.
func (w *Worker) EndedWell() bool { return w.exitErr == nil }

func (w *Worker) kill() {
	_ = w.cmd.Process.Kill() // fails only if it has exited
	<-w.exited
	_ = w.replyPipe.Close() // fails only if the worker has been stopped before
}
