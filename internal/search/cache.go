package search

import (
	"context"
	"errors"
	"fmt"
)

// A runCache is a Runner that runs each variant of one case only once. A case may
// break several properties, and shrinking tries many of the same variants for each.
type runCache struct {
	Runner
	caseNumber int
	runs       map[string]Case // by schedule

	// The minimiser ignores a variant that has no verdict, but the search must report
	// one on which the checker fails, which is a bug in locksim, or which kills its
	// process. unjudged is the first such variant, and err is its error.
	err      error
	unjudged *Unjudged
}

// selectCase forgets the runs of any other case.
func (rc *runCache) selectCase(number int) {
	if rc.caseNumber != number {
		rc.caseNumber, rc.runs = number, map[string]Case{}
	}
}

// Run implements Runner. It always runs a traced job, which is a replay, and a
// job on the wall clock, whose result differs from run to run.
func (rc *runCache) Run(ctx context.Context, p Protocol, job Job) (Case, error) {
	if job.Trace || job.Wall {
		return rc.runUncached(ctx, p, job)
	}
	key := fmt.Sprint(job.Schedule)
	if c, ok := rc.runs[key]; ok {
		return c, nil
	}
	c, err := rc.runUncached(ctx, p, job)
	if err == nil {
		rc.runs[key] = c
	}
	return c, err
}

func (rc *runCache) runUncached(ctx context.Context, p Protocol, job Job) (Case, error) {
	c, err := rc.Runner.Run(ctx, p, job)
	grave := c.CheckFailed || errors.Is(err, ErrFatal)
	if grave && rc.err == nil {
		rc.err, rc.unjudged = err, newUnjudged(p, job, c)
	}
	return c, err
}
