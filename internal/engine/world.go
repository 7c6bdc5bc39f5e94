package engine

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/internal/engine/loop"
	"github.com/locksim/locksim/internal/engine/network"
	"github.com/locksim/locksim/internal/engine/survey"
	"github.com/locksim/locksim/internal/engine/tracer"
	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/schedule/workload"
)

// The first part of each source's rank: what goes first when events fall due together.
const (
	rankServer = iota
	rankFault
	rankChild
	rankWorker
	rankCoordinator
)

// ResourceName is the built-in resource's name in messages.
const ResourceName = "the resource"

// usualOps is room for the history of most cases.
const usualOps = 128

// A world is one running case. Unless a field says otherwise, only the loop's
// events and actors touch it.
type world struct {
	protocol    Protocol
	schedule    schedule.Schedule
	opts        Options
	loop        *loop.Loop
	net         *network.Network
	source      *loop.Source
	coordinator *loop.Actor // takes the case through its phases

	servers   []*server  // the protocol's, then the built-in resource
	processes []*process // the schedule's, then those that the engine adds
	children  []Child    // one for each of those, if the protocol is a Program's
	workers   []*worker
	versions  map[string]*workload.Versions
	faults    injector
	record    recorder

	stopping    bool  // the workers are to start nothing new
	renews      bool  // the lock is known to renew its holds by itself
	shares      bool  // the lock has a shared mode
	renewable   []int // the acquires that are then Renewed
	contended   int
	lastCallEnd time.Duration
	maxToken    int64
	lastError   error            // the latest that Open, a lock or a resource returned
	tracer      *tracer.Tracer   // nil unless the case is traced
	survey      *survey.Surveyor // nil unless it is surveyed
	// sharesIdentity says that a node has sent the real machine's hostname and process id.
	sharesIdentity bool

	clockRead atomic.Bool
	mu        sync.Mutex // guards the rest
	err       error
	log       []string
	refused   string // the first dial or look-up that was refused
}

// runCase runs a case on the given loop, until its servers have finished.
func runCase(
	ctx context.Context, p Protocol, s schedule.Schedule, opts Options, backends []driver.Server, children []Child, l *loop.Loop,
) (Outcome, error) {
	w := &world{protocol: p, schedule: s, opts: opts, loop: l, children: children, versions: map[string]*workload.Versions{}}
	w.renews = p.Renewed
	w.net = network.New(l, s.Seed, w.fail)
	w.source = l.Source(loop.Rank{rankCoordinator}, nil)
	w.record.loop, w.faults.world = l, w
	w.record.ops = make([]history.Op, 0, usualOps)
	if opts.Trace {
		w.startTracer()
	} else if opts.Survey {
		w.survey = survey.New(l, p.Resource != nil)
		w.net.Observer = w.survey
	}
	for i, backend := range backends {
		w.addServer(p.ServerNames()[i], backend).observe(p.Servers[i])
	}
	resource := newStore(p.Fence)
	w.addServer(ResourceName, resource).observe(resource)
	for _, lock := range s.Locks {
		w.versions[lock] = workload.New(s.Workload, lock, s.Clients*s.Workers*s.Rounds/len(s.Locks))
	}
	var outcome Outcome
	done := false
	w.pollContext(ctx)
	w.coordinator = w.source.Go(func(*loop.Actor) {
		outcome = w.coordinate()
		outcome.Warnings = append(outcome.Warnings, w.tearDown()...)
		done = true
	})
	l.Run(func() bool { return done })
	return outcome, w.failure()
}

// pollContext fails the case when ctx ends. It polls, because waiting on a channel
// from outside would freeze the bubble.
func (w *world) pollContext(ctx context.Context) {
	if ctx.Err() != nil {
		w.fail(ctx.Err())
		return
	}
	every := 5 * time.Second
	if w.opts.Wall {
		every = 100 * time.Millisecond
	}
	w.source.After(every, func() { w.pollContext(ctx) })
}

// fail ends the case with no verdict. Any goroutine may call it.
func (w *world) fail(err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.err == nil && err != nil {
		w.err = err
		w.source.After(0, func() { w.coordinator.Wake() })
	}
}

func (w *world) failure() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.err
}

// callUser runs the user's code on p, and turns a panic or a Goexit into a failure of the case.
func (p *process) callUser(what string, f func() error) (err error) {
	w, returned := p.world, false
	defer func() {
		r := recover()
		if r != nil {
			err = fmt.Errorf("%s panicked: %v\n\n%s", what, r, debug.Stack())
			w.fail(err)
		} else if !returned {
			w.fail(fmt.Errorf("%s ended its goroutine, as t.Fatal and t.Skip do: return an error instead", what))
		}
	}()
	p.runtime.Run(func() { err = f() })
	returned = true
	if errors.As(err, &fatal{}) {
		w.fail(err)
	}
	return err
}
