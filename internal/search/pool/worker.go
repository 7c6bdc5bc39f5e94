package pool

import (
	"cmp"
	"context"
	"encoding/gob"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"time"
)

// stopGrace is how long a live worker has to stop its servers before it is killed.
const stopGrace = 20 * time.Second

// A worker is one process that runs cases, as its parent sees it.
type worker struct {
	cmd      *exec.Cmd
	stdin    io.Closer
	requests *gob.Encoder
	replies  *gob.Decoder
	stderr   stderrExcerpt
	monitor  heartbeatMonitor

	exited  chan struct{}
	exitErr error // may be read once exited is closed
}

func startWorker(command []string) (*worker, error) {
	w := &worker{cmd: exec.Command(command[0], command[1:]...), exited: make(chan struct{})}
	// A case does one thing at a time, and a second thread only adds hand-offs.
	w.cmd.Env = append([]string{"GOMAXPROCS=1", "GOGC=400"}, os.Environ()...)
	w.monitor.stderr = &w.stderr
	w.cmd.Stderr, w.cmd.WaitDelay, w.cmd.SysProcAttr = &w.monitor, time.Second, diesWithParent()
	stdin, err := w.cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	stdout, err := w.cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	w.stdin, w.requests, w.replies = stdin, gob.NewEncoder(stdin), gob.NewDecoder(stdout)
	started := make(chan error)
	go w.run(started)
	return w, <-started
}

// run keeps a thread for the worker's whole life, because the kernel sends the
// parent-death signal when the thread that forked it ends.
func (w *worker) run(started chan<- error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	err := w.cmd.Start()
	started <- err
	if err == nil {
		w.exitErr = w.cmd.Wait()
		close(w.exited)
	}
}

// ask has the worker run one job. After an error the worker is gone.
func (w *worker) ask(ctx context.Context, req request) (reply, error) {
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
		w.stop()
		return reply{}, ctx.Err()
	case err != nil:
		w.stop()
		return reply{}, fmt.Errorf("the worker ended (%w)%s", cmp.Or(w.exitErr, err), w.stderr.text())
	}
	return r, nil
}

// stop lets the worker stop its servers, and kills it if it is frozen or takes too long.
// The servers of a worker that is killed end a moment after it.
func (w *worker) stop() {
	_ = w.stdin.Close()
	ctx, cancel := context.WithTimeout(context.Background(), stopGrace)
	defer cancel()
	w.monitor.await(ctx, w.exited, stoppingTicks)
	w.kill()
}

func (w *worker) kill() {
	_ = w.cmd.Process.Kill() // fails only if it has exited
	<-w.exited
}
