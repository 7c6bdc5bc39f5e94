package search

import (
	"context"
	"slices"

	"github.com/locksim/locksim/internal/search/seedfile"
)

// Regressions replays the schedules that earlier searches saved, ahead of a new search.
type Regressions struct {
	// shown has the accepted ids that one of them has shown.
	shown []string
}

// Replay runs a saved schedule on the clock of the search to come, which alone can say that an accepted finding has gone.
func (g *Regressions) Replay(ctx context.Context, r Runner, p Protocol, file seedfile.File, cfg Config) Result {
	file.Wall = cfg.Wall
	result, _ := Replay(ctx, r, p, file, cfg.Accept)
	for _, id := range cfg.Accept {
		if result.Shows(id) {
			g.shown = append(g.shown, id)
		}
	}
	result.Gone = nil
	return result
}

// Amend takes from the search's result the findings that it took for gone, and that a saved schedule still shows.
func (g *Regressions) Amend(result *Result) {
	result.Gone = slices.DeleteFunc(result.Gone, func(id string) bool { return slices.Contains(g.shown, id) })
}
