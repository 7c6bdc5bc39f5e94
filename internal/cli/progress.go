package cli

import (
	"fmt"
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/locksim/locksim/internal/search"
)

// A progress is a bar on stderr, which is drawn only on a terminal.
type progress struct {
	bar   *progressbar.ProgressBar
	out   io.Writer
	timed bool // it counts seconds, and not cases
}

func (a *App) progress(name string, cfg search.Config) progress {
	p := progress{out: a.Stderr, timed: cfg.Cases == 0}
	total := cfg.Shard.Share(cfg.Cases)
	if p.timed {
		total = int(cfg.Time.Seconds()) + 1
	}
	file, isFile := a.Stderr.(*os.File)
	p.bar = progressbar.NewOptions(total,
		progressbar.OptionSetWriter(a.Stderr),
		progressbar.OptionSetVisibility(isFile && term.IsTerminal(int(file.Fd()))),
		progressbar.OptionSetDescription(name),
		progressbar.OptionSetWidth(24),
		progressbar.OptionShowCount(),
		progressbar.OptionSetRenderBlankState(true),
		progressbar.OptionClearOnFinish(),
		progressbar.OptionThrottle(100*time.Millisecond),
	)
	return p
}

func (p progress) show(state *search.State) {
	done := state.Tally.Cases
	if p.timed {
		done = int(state.Elapsed.Seconds())
	}
	// A full bar would vanish, and extra cases may follow the last.
	_ = p.bar.Set(min(done, p.bar.GetMax()-1))
}

func (p progress) clear() { _ = p.bar.Finish() }

// interrupt prints a line, under which the bar goes on.
func (p progress) interrupt(line string) {
	_ = p.bar.Clear()
	fmt.Fprintln(p.out, line)
}
