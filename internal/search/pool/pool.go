// Package pool runs cases in worker processes, since one process can run only
// one case at a time.
package pool

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/locksim/locksim/internal/search"
)

// attempts is how many workers a case may kill before it is given up.
const attempts = 3

// A Pool is a search.Runner. Its workers find protocols by name, and start when
// they are first needed.
type Pool struct {
	command []string
	slots   chan struct{}

	mu   sync.Mutex
	idle []*worker
}

// New returns a pool of at most size workers, each started by command, which
// must call Serve.
func New(size int, command ...string) *Pool {
	return &Pool{command: command, slots: make(chan struct{}, size)}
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
	var lastErr error
	for range attempts {
		w, err := p.take()
		if err != nil {
			return search.Case{}, fmt.Errorf("starting a worker: %w", err)
		}
		r, err := w.ask(ctx, request{protocol.Name, job})
		if err == nil {
			p.put(w)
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

// take returns an idle worker, or else starts one. It prefers the worker that was
// used last, whose servers are already running.
func (p *Pool) take() (*worker, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	last := len(p.idle) - 1
	if last < 0 {
		return startWorker(p.command)
	}
	w := p.idle[last]
	p.idle = p.idle[:last]
	return w, nil
}

func (p *Pool) put(w *worker) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, w)
}

// Close ends the workers, and returns when they have stopped their servers. No
// Run may be under way.
func (p *Pool) Close() {
	var stopping sync.WaitGroup
	for _, w := range p.idle {
		stopping.Go(w.stop)
	}
	stopping.Wait()
	p.idle = nil
}
