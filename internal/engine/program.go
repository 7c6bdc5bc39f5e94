package engine

import (
	"context"
	"errors"
	"slices"

	"github.com/locksim/locksim/internal/engine/tracer"
	"github.com/locksim/locksim/internal/schedule"
)

// A Program is a lock whose nodes are child processes.
type Program interface {
	// Prepare runs outside the bubble before each case, and returns that many processes.
	Prepare(ctx context.Context, count int, wall bool) ([]Child, error)
	// Stop ends the processes. A later case starts new ones.
	Stop()
}

// A Child is one node's process, for one case. The loop calls its methods, unless they say otherwise.
type Child interface {
	// Cold reports whether the process has yet to serve a case. Any goroutine may call it.
	Cold() bool
	// Begin joins it to the case.
	Begin(*Host)
	// Setup and Open are Protocol's, and so run on a worker's goroutine.
	Setup(*Node) error
	Open(*Node) (*Handle, error)
	// Changed says that the Host has been paused or resumed, has crashed, or has had its clock moved.
	Changed()
	// Stack returns the frames in which a worker's call waits, innermost first, if they can be had.
	Stack(worker int) []tracer.Frame
	// Log returns the last lines that the process has written in this case.
	Log() string
	// End has the process close its clients, and runs on a goroutine of its own. An error says why the process must be replaced.
	End() error
}

// ErrDisturbed says that a child ran when nothing in the simulation had woken it. It may have acted late, so its case is void.
var ErrDisturbed = errors.New("it ran when nothing in the simulation had woken it")

// childCount is how many processes a case of a Program needs: the clients', Setup's and the probes'.
func childCount(p Protocol, s schedule.Schedule) int {
	count := s.Clients + len(schedule.ProbeNames(p.Permits))
	if p.Setup != nil {
		count++
	}
	return count
}

// prepareChildren returns a process for each node of a case, or nil unless p is a Program's.
// A process that is cold first serves a case with no faults, whose outcome is dropped. A library loads code, draws
// random numbers and starts threads as it is first used, so a first case differs from any later one.
func prepareChildren(ctx context.Context, p Protocol, s schedule.Schedule, wall bool) ([]Child, error) {
	if p.Program == nil {
		return nil, nil
	}
	children, err := p.Program.Prepare(ctx, childCount(p, s), wall)
	if err != nil || !slices.ContainsFunc(children, Child.Cold) {
		return children, err
	}
	warmUp, err := p.Fit(schedule.Schedule{Clients: s.Clients, TTL: s.TTL, Reenter: true, Shared: true})
	if err != nil {
		return nil, err
	}
	if _, err := playOn(ctx, p, warmUp, Options{Wall: wall}, children); err != nil {
		return nil, err
	}
	return p.Program.Prepare(ctx, childCount(p, s), wall)
}

// endChildren ends all the children at once, and returns a warning for the first that cannot be reused.
func (w *world) endChildren() (warnings []string) {
	ended := make([]chan error, len(w.processes))
	for i, p := range w.processes {
		ended[i] = make(chan error, 1)
		if p.child == nil {
			close(ended[i])
			continue
		}
		go func() { ended[i] <- p.child.End() }()
	}
	for _, result := range ended {
		if err := <-result; err != nil && warnings == nil {
			warnings = []string{"a process was replaced after a case, which is slow, since " + err.Error()}
		}
	}
	return warnings
}
