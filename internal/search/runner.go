package search

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/internal/engine"
	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/search/systematic"
)

// A Job is one case to run.
type Job struct {
	Schedule schedule.Schedule
	engine.Options
}

// A Case is a job that has been run and checked. Its History is kept only if
// it broke something, the checker failed on it, or the job asked for a trace.
type Case struct {
	engine.Outcome
	Digest string
	Check  checker.Result
	// Reading is set if the job asked for a survey.
	Reading systematic.Reading
	// Reached has the counters of the lock's blocks that this case was the first of its process to run, if its Runner counts them.
	Reached []int
	// CheckFailed says that the case ran to its end and the checker failed on it,
	// which is a bug in locksim.
	CheckFailed bool

	// causes has the id of each break's cause. The search sets it for a case that broke a promise.
	causes map[checker.Property]string
}

// A Runner runs jobs, as many at once as it has slots. That number may change as it runs.
type Runner interface {
	Run(ctx context.Context, p Protocol, job Job) (Case, error)
	Slots() int
}

// ErrFatal is wrapped in a Runner's error if the job kills the process that runs it.
var ErrFatal = errors.New("it killed its worker process")

// Local runs jobs in this process.
type Local struct{}

// Slots is one, as a process runs one case at a time.
func (Local) Slots() int { return 1 }

// Run implements Runner.
func (Local) Run(ctx context.Context, p Protocol, job Job) (Case, error) {
	outcome, err := engine.Run(ctx, p.Protocol, job.Schedule, job.Options)
	if err != nil {
		return Case{}, err
	}
	c := Case{Outcome: outcome, Digest: outcome.History.Digest()}
	if job.Survey {
		fitted, _ := p.Fit(job.Schedule) // it has run
		c.Reading, c.Steps = systematic.Read(p.Protocol, fitted, outcome), nil
	}
	c.Check, err = checker.Check(ctx, outcome.History, checker.Options{VerdictsOnly: true})
	if err != nil {
		c.CheckFailed = true
		if !errors.Is(err, checker.ErrDisagreement) {
			err = fmt.Errorf("locksim recorded a malformed history, which is a bug in locksim: %w", err)
		}
		return c, err
	}
	// A deadlock is why its case did no work, and is something to judge.
	stuck, _ := c.finding(checker.Progress)
	if stuck.Cycle != nil {
		c.Empty = ""
	}
	if len(c.Check.Findings) == 0 && !job.Trace {
		c.History.Ops = nil
	}
	return c, ctx.Err()
}

// finding returns the case's break of a property, if it has one.
func (c Case) finding(property checker.Property) (checker.Finding, bool) {
	for _, f := range c.Check.Findings {
		if f.Property == property {
			return f, true
		}
	}
	return checker.Finding{}, false
}

// broke reports whether the case broke a property.
func (c Case) broke(property checker.Property) bool {
	_, ok := c.finding(property)
	return ok
}

// Limited reports whether the checker reached its limit on some property.
func (c Case) Limited() bool {
	return slices.Contains(slices.Collect(maps.Values(c.Check.Doubts)), checker.Limit)
}

// verdicts are the case's part of a search's. A case in which no lease could be
// checked adds nothing to lease, and leaves that to the other cases.
func (c Case) verdicts() map[checker.Property]checker.Verdict {
	verdicts := maps.Clone(c.Check.Verdicts)
	if c.Check.Doubts[checker.Lease] == checker.Lapsed {
		verdicts[checker.Lease] = checker.NotApplicable
	}
	return verdicts
}

// vacuous reports whether the case did no work, although no fault fired. A call
// that hung with the lock free is something to judge, so its case is not vacuous.
func (c Case) vacuous() bool { return c.Empty != "" && len(c.Fired) == 0 && c.Stuck == "" }
