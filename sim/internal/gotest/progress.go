package gotest

import (
	"fmt"
	"strings"
	"time"

	"github.com/locksim/locksim/internal/search"
)

// progressEvery is the time between two lines of progress. go test gives a test no terminal to redraw.
const progressEvery = 10 * time.Second

// withProgress returns cfg, set to announce how far it has come if it runs to a depth.
func (x *Test) withProgress(cfg search.Config) search.Config {
	if cfg.Depth == 0 {
		return cfg
	}
	var shown time.Duration
	cfg.OnCase = func(state *search.State) error {
		if state.Elapsed-shown >= progressEvery {
			shown = state.Elapsed
			x.announce(progressLine(state, cfg.Expected(state)))
		}
		return nil
	}
	return cfg
}

// progressLine is a bar and an estimate. They are of the depth in hand, since the size of the next is not yet known.
func progressLine(state *search.State, total int) string {
	const width = 20
	done := state.Tally.Cases
	total = max(total, done)
	bar := strings.Repeat("=", width*done/total)
	left := state.Elapsed / time.Duration(done) * time.Duration(total-done)
	return fmt.Sprintf("depth %d [%-*s] %d/%d cases, about %v left",
		len(state.Tally.Coverage.Levels)-1, width, bar, done, total, left.Round(time.Second))
}
