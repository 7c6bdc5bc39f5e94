package search

import (
	"context"
	"fmt"
)

// variants is a Runner that runs each variant of one case once, since a case may
// break several properties and is shrunk for each.
type variants struct {
	Runner
	of   int
	runs map[string]Case

	// bug is the checker's first failure on a variant, and culprit that variant.
	// Shrinking passes over a variant that has no verdict, and this must be heard.
	bug     error
	culprit *Culprit
}

// begin forgets the runs of any other case.
func (v *variants) begin(number int) {
	if v.of != number {
		v.of, v.runs = number, map[string]Case{}
	}
}

// Run implements Runner. Replays are traced, and are always run.
func (v *variants) Run(ctx context.Context, p Protocol, job Job) (Case, error) {
	if job.Trace || job.Wall {
		return v.run(ctx, p, job)
	}
	key := fmt.Sprint(job.Schedule)
	if c, ran := v.runs[key]; ran {
		return c, nil
	}
	c, err := v.run(ctx, p, job)
	if err == nil {
		v.runs[key] = c
	}
	return c, err
}

func (v *variants) run(ctx context.Context, p Protocol, job Job) (Case, error) {
	c, err := v.Runner.Run(ctx, p, job)
	if c.CheckFailed && v.bug == nil {
		v.bug, v.culprit = err, newCulprit(p.Name, job, c)
	}
	return c, err
}
