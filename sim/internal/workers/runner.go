package workers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"

	"github.com/locksim/locksim/internal/engine"
	"github.com/locksim/locksim/internal/search"
)

// A search has aloneFor runs before any worker starts, so that a short one starts none. One in sampleEvery of them becomes a sample.
const (
	aloneFor    = 100
	sampleEvery = 20
)

// A Runner runs each job in the test's own process, or in a worker if one is idle.
// Whatever goes wrong in a worker is run again in the test's process, where the user sees it.
type Runner struct {
	local search.Runner
	call  Call
	idle  chan *worker // has room for every worker that there may be
	// cores has a token for each worker that runs or is starting. Runners may share it.
	cores chan struct{}

	// here has a token while local is free. Its holder may use runs.
	here chan struct{}
	runs []search.Job // the first aloneFor

	open       context.Context // until Close
	cancel     context.CancelFunc
	recruiting sync.WaitGroup

	mu           sync.Mutex
	workers      int
	reached      []int
	dismissed    error
	used, failed bool // of any worker
}

// EveryCore is the number of processes of a Runner that takes the cores that no other such Runner has.
const EveryCore = 0

// spareCores is shared by those Runners, since tests may run in parallel.
var spareCores = sync.OnceValue(func() chan struct{} { return make(chan struct{}, runtime.GOMAXPROCS(0)-1) })

// NewRunner returns a Runner with up to so many processes. The caller must call Close.
func NewRunner(ctx context.Context, local search.Runner, call Call, processes int) *Runner {
	cores := spareCores()
	if processes != EveryCore {
		cores = make(chan struct{}, processes-1)
	}
	r := &Runner{local: local, call: call, cores: cores, idle: make(chan *worker, limit(cap(cores))), here: make(chan struct{}, 1)}
	r.open, r.cancel = context.WithCancel(ctx)
	r.here <- struct{}{}
	return r
}

// Slots implements search.Runner.
func (r *Runner) Slots() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return 1 + r.workers
}

// Run implements search.Runner.
func (r *Runner) Run(ctx context.Context, p search.Protocol, job search.Job) (search.Case, error) {
	select {
	case <-r.here:
		return r.runHere(ctx, p, job)
	case w := <-r.idle:
		return r.runIn(ctx, w, p, job)
	}
}

// runHere gives back the token that its caller has taken.
func (r *Runner) runHere(ctx context.Context, p search.Protocol, job search.Job) (search.Case, error) {
	defer func() { r.here <- struct{}{} }()
	c, err := r.local.Run(ctx, p, job)
	if err != nil || len(r.runs) == aloneFor {
		return c, err
	}
	r.runs = append(r.runs, job)
	if len(r.runs) == aloneFor && cap(r.idle) > 0 {
		r.startRecruiting(ctx, p)
	}
	return c, nil
}

// startRecruiting takes the samples, for which its caller must have the token.
func (r *Runner) startRecruiting(ctx context.Context, p search.Protocol) {
	var samples []sample
	for i := 0; i < len(r.runs); i += sampleEvery {
		job := search.Job{Schedule: r.runs[i].Schedule, Options: engine.Options{Trace: true}}
		c, err := r.local.Run(ctx, p, job)
		if err != nil {
			r.note(fmt.Errorf("a case could not be run again: %w", err))
			return
		}
		samples = append(samples, sample{job, conduct(c)})
	}
	r.recruiting.Go(func() { r.recruit(p.Name, samples) })
}

func (r *Runner) runIn(ctx context.Context, w *worker, p search.Protocol, job search.Job) (search.Case, error) {
	c, workerErr := w.run(ctx, p.Name, job)
	if workerErr == nil {
		r.mu.Lock()
		r.reached = append(r.reached, c.Reached...)
		r.mu.Unlock()
		r.idle <- w
		return c, nil
	}
	r.dismiss(w)
	<-r.here
	c, err := r.runHere(ctx, p, job)
	if errors.Is(workerErr, errPrints) {
		r.note(workerErr)
		return c, err
	}
	return c, cmp.Or(err, workerErr) // one that does not come again is still no pass
}

// recruit starts one worker after another, for as long as each proves itself. So a search that is soon over starts few.
func (r *Runner) recruit(protocol string, samples []sample) {
	for range cap(r.idle) {
		if r.open.Err() != nil {
			return
		}
		select {
		case r.cores <- struct{}{}:
		case <-r.open.Done():
			return
		}
		w, err := startWorker(r.open, r.call, protocol, samples)
		if err != nil {
			<-r.cores
			r.note(err)
			return
		}
		r.mu.Lock()
		r.workers, r.used = r.workers+1, true
		r.mu.Unlock()
		r.idle <- w
	}
}

// note records why a worker is not used, and has no more started.
func (r *Runner) note(why error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.open.Err() == nil {
		r.dismissed = why
	}
	r.cancel()
}

func (r *Runner) dismiss(w *worker) {
	r.mu.Lock()
	r.workers--
	r.mu.Unlock()
	w.stop()
	<-r.cores
	r.mu.Lock()
	defer r.mu.Unlock()
	r.failed = r.failed || !w.EndedWell()
}

// Close ends the workers, and returns when they have stopped their servers. No Run may be under way.
func (r *Runner) Close() {
	r.cancel()
	r.recruiting.Wait()
	var stopping sync.WaitGroup
	for range len(r.idle) {
		w := <-r.idle
		stopping.Go(func() { r.dismiss(w) })
	}
	stopping.Wait()
}

// Reached returns the counters of the lock's blocks that ran in the workers. Call it after Close.
func (r *Runner) Reached() []int { return r.reached }

// Used reports whether there was a worker. Call it after Close.
func (r *Runner) Used() bool { return r.used }

// TestFailed reports whether the test did not pass in some worker, where it saw only that worker's cases. Call it after Close.
func (r *Runner) TestFailed() bool { return r.failed }

// Dismissed returns why the Runner gave up on workers, if it has.
func (r *Runner) Dismissed() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.dismissed
}
