package matrix

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/search/seedfile"
)

// Seeds are saved schedules. A short search can miss a break that is known, so
// each cell also replays those whose faults are all of its column. A schedule
// that was saved for one lock is tried on every lock that it fits, on that lock's own deployment.
type Seeds []schedule.Schedule

// ReadSeeds returns each distinct schedule among the files.
func ReadSeeds(files fs.FS) (Seeds, error) {
	names, err := fs.Glob(files, "*.yaml")
	if err != nil {
		return nil, err
	}
	var seeds Seeds
	seen := map[string]bool{}
	for _, name := range names {
		in, err := files.Open(name)
		if err != nil {
			return nil, err
		}
		file, err := seedfile.Decode(in)
		err = errors.Join(err, in.Close())
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		file.Schedule.Topology, file.Schedule.ServerConfig = "", nil
		key := fmt.Sprint(file.Schedule)
		if !seen[key] {
			seen[key] = true
			seeds = append(seeds, file.Schedule)
		}
	}
	return seeds, nil
}

// A Replayer tries the seeds on one lock, each at most once.
type Replayer struct {
	runner   search.Runner
	protocol search.Protocol
	seeds    Seeds
	findings map[int][]*search.Finding // by index in seeds
}

// On returns the Replayer of those seeds that fit p.
func (seeds Seeds) On(runner search.Runner, p search.Protocol) *Replayer {
	fitting := slices.DeleteFunc(slices.Clone(seeds), func(s schedule.Schedule) bool {
		_, err := p.Fit(s)
		return err != nil
	})
	return &Replayer{runner, p, fitting, map[int][]*search.Finding{}}
}

// Extend adds to the search of column c whatever else its seeds break.
func (r *Replayer) Extend(ctx context.Context, c Column, result *search.Result) {
	for n, s := range r.seeds {
		if result.Stopped != nil || !c.has(s) {
			continue
		}
		if _, ran := r.findings[n]; !ran {
			replayed, run := search.Replay(ctx, r.runner, r.protocol, seedfile.File{Schedule: s}, nil)
			// A seed whose fault misses this lock leaves the cell decided. A run that fails does not.
			if run.Digest == "" || run.CheckFailed {
				result.Undecided = fmt.Errorf("a saved seed: %w", replayed.Undecided)
				result.Unjudged = replayed.Unjudged
				return
			}
			r.findings[n] = replayed.Findings
		}
		for _, f := range r.findings[n] {
			result.Adopt(f)
		}
	}
}

// has reports whether s belongs in c. A schedule with no faults belongs in every column.
func (c Column) has(s schedule.Schedule) bool {
	return !slices.ContainsFunc(s.Faults, func(f schedule.Fault) bool { return !slices.Contains(c.Kinds, f.Kind) })
}
