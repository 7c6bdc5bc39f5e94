package matrix

import (
	"context"
	"fmt"
	"sync"

	"github.com/locksim/locksim/internal/search"
)

// SharePrograms returns a Runner for one row. It makes a run with no fault only once: each
// cell surveys the same programs, and shrinks and explains the same breaks of theirs.
func SharePrograms(r search.Runner) search.Runner { return &rowRunner{Runner: r} }

type rowRunner struct {
	search.Runner
	ran sync.Map // of search.Case, by job
}

func (r *rowRunner) Run(ctx context.Context, p search.Protocol, job search.Job) (search.Case, error) {
	if len(job.Schedule.Faults) > 0 {
		return r.Runner.Run(ctx, p, job)
	}
	key := fmt.Sprint(job)
	known, ok := r.ran.Load(key)
	if ok {
		return known.(search.Case), nil
	}
	c, err := r.Runner.Run(ctx, p, job)
	if err == nil {
		r.ran.Store(key, c)
	}
	return c, err
}
