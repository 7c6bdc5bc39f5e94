// Package pool runs cases in worker processes, since one process can run only
// one case at a time.
package pool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"sync"

	"github.com/locksim/locksim/internal/engine"
	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/search"
)

// attempts is how many workers a case may kill before it is given up.
const attempts = 3

// A Pool is a search.Runner. Its workers find protocols by name, and start when
// they are first needed.
type Pool struct {
	command []string
	slots   chan struct{}
	// Patched, if not nil, returns the program to start in place of the command's, for a case on the patched runtime.
	Patched func(context.Context) (path string, err error)

	mu   sync.Mutex
	idle map[string][]*Worker // by program
}

// New returns a pool of at most size workers, each started by command, which
// must call Serve.
func New(size int, command ...string) *Pool {
	return &Pool{command: command, slots: make(chan struct{}, size), idle: map[string][]*Worker{}}
}

// Slots implements search.Runner.
func (p *Pool) Slots() int { return cap(p.slots) }

// Run implements search.Runner. If the worker dies, a new one runs the case
// again. If it freezes, the case fails.
func (p *Pool) Run(ctx context.Context, protocol search.Protocol, job search.Job) (search.Case, error) {
	select {
	case p.slots <- struct{}{}:
		defer func() { <-p.slots }()
	case <-ctx.Done():
		return search.Case{}, ctx.Err()
	}
	job.Schedule = protocol.Stamp(job.Schedule)
	program, err := p.assign(ctx, protocol, &job)
	if err != nil {
		return search.Case{}, err
	}
	var lastErr error
	for range attempts {
		w, err := p.take(program)
		if err != nil {
			return search.Case{}, fmt.Errorf("starting a worker: %w", err)
		}
		r, err := w.ask(ctx, request{protocol.Name, job})
		if err == nil {
			p.put(program, w)
			return r.Case, r.err()
		}
		if ctx.Err() != nil {
			return search.Case{}, ctx.Err()
		}
		if errors.Is(err, errFrozen) {
			return search.Case{}, err
		}
		lastErr = err
	}
	return search.Case{}, fmt.Errorf("%w %d times in a row: %w", search.ErrFatal, attempts, lastErr)
}

// assign returns the program that is to run a job. It names the job's runtime, which a worker could not work out.
func (p *Pool) assign(ctx context.Context, protocol search.Protocol, job *search.Job) (program string, err error) {
	if job.Wall {
		return p.command[0], nil
	}
	if !protocol.Patches(job.Schedule, false) {
		job.Schedule.Runtime = schedule.Stock
		return p.command[0], nil
	}
	job.Schedule.Runtime = cmp.Or(job.Schedule.Runtime, schedule.Patched)
	if p.Patched == nil {
		return p.command[0], nil
	}
	program, err = p.Patched(ctx)
	if err != nil {
		return "", &engine.UnpatchedError{Why: err}
	}
	return program, nil
}

// take returns an idle worker, or else starts one. It prefers the worker that was
// used last, whose servers are already running.
func (p *Pool) take(program string) (*Worker, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	idle := p.idle[program]
	last := len(idle) - 1
	if last < 0 {
		return StartWorker(exec.Command(program, p.command[1:]...))
	}
	p.idle[program] = idle[:last]
	return idle[last], nil
}

func (p *Pool) put(program string, w *Worker) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle[program] = append(p.idle[program], w)
}

// Close ends the workers, and returns when they have stopped their servers. No
// Run may be under way.
func (p *Pool) Close() {
	var stopping sync.WaitGroup
	for _, idle := range p.idle {
		for _, w := range idle {
			stopping.Go(w.Stop)
		}
	}
	stopping.Wait()
	clear(p.idle)
}
