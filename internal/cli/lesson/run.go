package lesson

import (
	"context"
	"errors"
	"fmt"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/engine"
	"github.com/locksim/locksim/internal/search"
)

// A Run is a step, and what happened in it.
type Run struct {
	*Step
	search.Case
	// Server is the server's name and release.
	Server string
	// Finding is the break that the step tells of, or nil.
	Finding *search.Finding
}

// Run runs every step. It fails, before it starts, if a server is missing; and
// it fails if a run does not bear the prose out, so that nothing false is taught.
func (l *Lesson) Run(ctx context.Context, runner search.Runner) ([]Run, error) {
	for _, step := range l.Steps {
		if _, err := search.Servers(step.lock, false); err != nil {
			return nil, fmt.Errorf("lesson %d cannot run: %w", l.Number, err)
		}
	}
	runs := make([]Run, len(l.Steps))
	for i, step := range l.Steps {
		run, err := step.run(ctx, runner)
		if err != nil {
			return nil, fmt.Errorf("lesson %d, run %d, on %s: %w", l.Number, i+1, step.Protocol, err)
		}
		runs[i] = run
	}
	return runs, nil
}

func (s *Step) run(ctx context.Context, runner search.Runner) (Run, error) {
	result, c := search.Replay(ctx, runner, s.lock, s.seed, nil)
	// A lesson may show that a fault cannot reach a lock, and contradiction checks that each fault fired.
	if result.Undecided != nil && !errors.As(result.Undecided, new(*search.Untested)) {
		return Run{}, result.Undecided
	}
	r := Run{Step: s, Case: c, Server: result.Server}
	contradiction := r.contradiction()
	if contradiction != "" {
		return r, fmt.Errorf("%s. The lesson's text would be false here, so it is not shown", contradiction)
	}
	if s.Tell == "" {
		return r, nil
	}
	fitted, err := s.lock.Fit(s.seed.Schedule)
	r.Finding = c.Finding(ctx, runner, s.lock, fitted, s.Tell)
	return r, err
}

// contradiction says how the run differs from what the prose relies on. It is empty if they agree.
func (r Run) contradiction() string {
	for i, status := range r.Statuses {
		if status != engine.Fired {
			return fmt.Sprintf("fault %d, a %s, never fired", i+1, r.seed.Schedule.Faults[i].Kind)
		}
	}
	for _, property := range checker.Properties() {
		want, matters := r.Expect[property]
		if property == r.Tell {
			want, matters = checker.Broken, true
		}
		got := r.Check.Verdicts[property]
		if matters && got != want {
			return fmt.Sprintf("%s is %s, and should be %s", property, got, want)
		}
	}
	rejected := ""
	for _, op := range r.History.Ops {
		if op.Kind == history.Write && op.Outcome == history.No {
			rejected = op.Client
			if rejected != r.Rejected {
				return fmt.Sprintf("the resource rejected %s's write, and should not have", rejected)
			}
		}
	}
	if rejected != r.Rejected {
		return fmt.Sprintf("the resource should have rejected %s's write, and did not", r.Rejected)
	}
	return ""
}
