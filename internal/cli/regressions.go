package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/locksim/locksim/internal/report"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/text"
)

// regressions are the failures that earlier runs saved in the folder of --regressions.
type regressions struct {
	dir string
	// shown has the accepted ids that one of them has shown, which have therefore not gone.
	shown []string
}

// replay replays each saved schedule, and returns the outcomes of those that do not pass.
func (r *regressions) replay(ctx context.Context, a *App, runner search.Runner, p search.Protocol, cfg search.Config) ([]*outcome, error) {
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
		file.Wall = cfg.Wall
		o := a.newOutcome(a.Out, "replay", p.Name)
		o.Result, _ = search.Replay(ctx, runner, p, file, cfg.Accept)
		o.NoteOutdated(path)
		o.Gone = nil // that is for the search to say
		r.shown = append(r.shown, slices.DeleteFunc(slices.Clone(cfg.Accept), func(id string) bool { return !o.Shows(id) })...)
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
