package engine

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"testing/synctest"
	"time"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/engine/bubble"
	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/internal/engine/goruntime"
	"github.com/locksim/locksim/internal/engine/loop"
	"github.com/locksim/locksim/internal/engine/survey"
	"github.com/locksim/locksim/internal/engine/tracer"
	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/trace"
)

// Options say how to run a case.
type Options struct {
	Wall  bool // on real time
	Trace bool // keep the messages and the nodes' logs
	// Plan is what else a traced run does.
	tracer.Plan
	// Survey lists what the nodes did, in a run that is not traced.
	Survey bool
	// Stop, if not zero, is when the workers are told to stop, in place of the schedule's horizon.
	Stop time.Duration
}

// An Outcome is what happened in one case.
type Outcome struct {
	History history.History
	// Statuses has an entry for each of the schedule's faults.
	Statuses []FaultStatus
	// FaultOps has, for each of them, the operations that record it in the history.
	FaultOps [][]int
	// Fired has the kind of each fault that fired.
	Fired []schedule.Kind
	// Wall says that the case ran on real time.
	Wall bool
	// Simulated is the case's length, and Active the part of it before the last
	// call of a worker.
	Simulated, Active time.Duration
	// Contended counts the grants that another worker held or wanted during the call.
	Contended int
	// Messages counts the messages that were delivered.
	Messages int
	// Empty, if set, says why the case checked next to nothing.
	Empty string
	// Stuck, if set, tells of a call that had not returned by the end of the case,
	// although the faults were over and the lock was free.
	Stuck string
	// Hung has every call of a live worker that had not returned by the end of the case.
	Hung Hangs
	// Patched says that the case ran on the patched runtime.
	Patched bool
	// ClockRead says that skew could reach the lock: the runtime was patched, the nodes had the shim, or one called Now.
	ClockRead bool
	// Shares says that the lock has a shared mode.
	Shares   bool
	Warnings []string
	// Trace and Log are set only if the case was traced.
	Trace trace.Trace
	Log   []string
	// Steps is set only if the case was surveyed.
	Steps []survey.Step
	// Intervened counts the requests that the Plan withheld or delayed, and the entries that it removed.
	Intervened int
}

// A FaultStatus is what became of one fault.
type FaultStatus int

// The statuses of a fault.
const (
	Unfired       FaultStatus = iota // its moment never came
	Fired                            // it was injected
	NotApplicable                    // it cannot affect this protocol's servers on this clock
)

// An UnpatchedError says why a schedule that needs the patched runtime cannot have it.
type UnpatchedError struct{ Why error }

func (e *UnpatchedError) Error() string {
	return "the schedule needs locksim's patch of Go's runtime, which is not in use: " + e.Why.Error()
}

// oneAtATime is needed because randomness and child servers belong to the process.
var oneAtATime sync.Mutex

// Run runs one case. An error means that there is no verdict: the schedule is
// bad (*schedule.Error), a server is missing (*driver.MissingError) or failed,
// the lock panicked or froze time, Go's runtime cannot simulate time, or ctx ended.
func Run(ctx context.Context, p Protocol, s schedule.Schedule, opts Options) (Outcome, error) {
	if err := p.Validate(); err != nil {
		return Outcome{}, err
	}
	// The schedule has the last word, since a worker process may know the protocol only as it is without the flags.
	p, err := p.Deploy(s.Topology, s.ServerConfig)
	if err == nil {
		s, err = p.Fit(s)
	}
	if err != nil {
		return Outcome{}, err
	}
	if err := goruntime.Setting(); err != nil {
		return Outcome{}, err
	}
	if p.Patches(s, opts.Wall) && goruntime.Check() != nil {
		return Outcome{}, &UnpatchedError{goruntime.Check()}
	}
	oneAtATime.Lock()
	defer oneAtATime.Unlock()
	return playAcceptedNames(ctx, p, s, opts)
}

// play runs a schedule that has been fitted to p.
func play(ctx context.Context, p Protocol, s schedule.Schedule, opts Options) (outcome Outcome, err error) {
	// A signal from outside, as when a laptop sleeps, disturbs one run. A child that keeps time of its own disturbs them all.
	const runs = 3
	for range runs {
		var children []Child
		children, err = prepareChildren(ctx, p, s, opts.Wall)
		if err == nil {
			outcome, err = playOn(ctx, p, s, opts, children)
		}
		if !errors.Is(err, ErrDisturbed) {
			break
		}
	}
	return outcome, err
}

// playOn is play with the children that the case needs, if any.
func playOn(ctx context.Context, p Protocol, s schedule.Schedule, opts Options, children []Child) (Outcome, error) {
	servers, err := prepare(ctx, p, s, opts)
	if err != nil {
		return Outcome{}, err
	}
	var steps atomic.Int64
	if opts.Wall {
		defer bubble.EmptyPools()
		return runCase(ctx, p, s, opts, servers, children, loop.New(func() {}, &steps))
	}
	var outcome Outcome
	options := bubble.Options{Seed: s.Seed, Patched: p.Patches(s, false), Steps: &steps, InServer: inServer}
	leak, bubbleErr := bubble.Run(options, func() {
		time.Sleep(time.Until(driver.Epoch))
		outcome, err = runCase(ctx, p, s, opts, servers, children, loop.New(synctest.Wait, &steps))
		time.Sleep(exitGrace)
	})
	if bubbleErr != nil {
		return Outcome{}, bubbleErr
	}
	if leak != "" {
		warning := "goroutines outlive the case, and their memory is never freed. They were started by " + leak
		outcome.Warnings = append(outcome.Warnings, warning)
	}
	return outcome, err
}

// exitGrace lets goroutines that are on their way out finish before they count as leaked.
const exitGrace = time.Minute

func prepare(ctx context.Context, p Protocol, s schedule.Schedule, opts Options) ([]driver.Server, error) {
	servers := make([]driver.Server, len(p.Servers))
	for i, d := range p.Servers {
		durable := slices.ContainsFunc(s.Faults, func(f schedule.Fault) bool {
			return f.Kind == schedule.Restart && f.Mode == schedule.Keep && slices.Contains(f.Servers, i)
		})
		cluster := s.Cluster && d.Traits().Failover
		server, err := d.Prepare(ctx, driver.Spec{
			Slot: i, Wall: opts.Wall, Cluster: cluster, Durable: durable, Sessions: p.Sessions, Inspect: opts.Inspect && !opts.Wall,
		})
		if err != nil {
			return nil, err
		}
		servers[i] = server
	}
	return servers, nil
}
