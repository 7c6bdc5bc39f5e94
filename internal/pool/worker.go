package pool

import (
	"context"
	"encoding/gob"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"
)

// grace is how long a worker has to stop its servers before it is killed.
const grace = 20 * time.Second

type worker struct {
	cmd    *exec.Cmd
	stdin  io.Closer
	send   *gob.Encoder
	hear   *gob.Decoder
	stderr lastWords
}

func start(command []string) (*worker, error) {
	w := &worker{cmd: exec.Command(command[0], command[1:]...)}
	// A case does one thing at a time, and a second thread only adds hand-offs.
	w.cmd.Env = append([]string{"GOMAXPROCS=1", "GOGC=400"}, os.Environ()...)
	w.cmd.Stderr, w.cmd.WaitDelay = &w.stderr, time.Second
	stdin, err := w.cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	stdout, err := w.cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	w.stdin, w.send, w.hear = stdin, gob.NewEncoder(stdin), gob.NewDecoder(stdout)
	return w, w.cmd.Start()
}

// ask has the worker run one job. After an error the worker is gone.
func (w *worker) ask(ctx context.Context, q request) (r reply, err error) {
	keep := context.AfterFunc(ctx, func() { _ = w.stdin.Close() })
	if err = w.send.Encode(q); err == nil {
		err = w.hear.Decode(&r)
	}
	if !keep() || err != nil {
		return r, fmt.Errorf("the worker ended (%w)%s", w.stop(), w.stderr.text())
	}
	return r, nil
}

func (w *worker) stop() error {
	_ = w.stdin.Close()
	defer time.AfterFunc(grace, func() { _ = w.cmd.Process.Kill() }).Stop()
	if err := w.cmd.Wait(); err != nil {
		return err
	}
	return io.EOF
}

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
