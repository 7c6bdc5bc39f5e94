package cli

import (
	"context"
	"fmt"

	"github.com/locksim/locksim/internal/report"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/text"
)

// regressions are the failures that earlier runs saved in the folder of --regressions.
type regressions struct {
	search.Regressions
	dir string
}

// replayAll replays each saved schedule, and returns the outcomes of those that do not pass.
func (r *regressions) replayAll(ctx context.Context, a *App, runner search.Runner, p search.Protocol, cfg search.Config) ([]*outcome, error) {
	if r.dir == "" {
		return nil, nil
	}
	paths, err := report.Seeds(r.dir)
	if err != nil {
		return nil, fmt.Errorf("--regressions: %w", err)
	}
	var failed []*outcome
	for _, path := range paths {
		file, err := report.ReadSeed(path)
		if err != nil {
			return nil, err
		}
		o := a.newOutcome(a.Out, "replay", p.Name)
		file.Wall = cfg.Wall
		o.Result = r.Replay(ctx, runner, a.forFile(ctx, p, file), file, cfg)
		o.NoteOutdated(path)
		if !o.Failed() && o.Undecided == nil {
			fmt.Fprintf(a.Stderr, "%s: %s passes\n", p.Name, text.Safe(path))
			continue
		}
		o.Remarks = append(o.Remarks, "this is the saved schedule "+path)
		a.keepReplay(o)
		failed = append(failed, o)
	}
	return failed, nil
}
