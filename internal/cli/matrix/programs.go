package matrix

import (
	"context"
	"fmt"
	"sync"

	"github.com/locksim/locksim/internal/search"
)

// SharePrograms returns a Runner for one row. Each of its cells begins by surveying the same programs, which it runs only once.
func SharePrograms(r search.Runner) search.Runner { return &rowRunner{Runner: r} }

type rowRunner struct {
	search.Runner
	surveyed sync.Map // of search.Case, by schedule
}

func (r *rowRunner) Run(ctx context.Context, p search.Protocol, job search.Job) (search.Case, error) {
	if !job.Survey || len(job.Schedule.Faults) > 0 {
		return r.Runner.Run(ctx, p, job)
	}
	key := fmt.Sprint(job.Schedule)
	known, ok := r.surveyed.Load(key)
	if ok {
		return known.(search.Case), nil
	}
	c, err := r.Runner.Run(ctx, p, job)
	if err == nil {
		r.surveyed.Store(key, c)
	}
	return c, err
}
