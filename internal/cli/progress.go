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

// A progress is a bar on stderr, with an estimate of the time that is left. It is drawn only on a terminal.
type progress struct {
	bar  *progressbar.ProgressBar
	out  io.Writer
	name string
	cfg  search.Config
}

func (a *App) progress(name string, cfg search.Config) progress {
	p := progress{out: a.Stderr, name: name, cfg: cfg}
	_, total := p.measure(&search.State{})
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

// measure counts seconds if only time ends the search, and otherwise cases.
func (p progress) measure(state *search.State) (done, total int) {
	if p.cfg.Cases == 0 && p.cfg.Time > 0 {
		return int(state.Elapsed.Seconds()), int(p.cfg.Time.Seconds()) + 1
	}
	return state.Tally.Cases, max(p.cfg.Expected(state), 1)
}

func (p progress) show(state *search.State) {
	done, total := p.measure(state)
	if total != p.bar.GetMax() {
		p.bar.ChangeMax(total)
	}
	if p.cfg.Depth > 0 {
		p.bar.Describe(fmt.Sprint(p.name, ", depth ", len(state.Tally.Coverage.Levels)-1))
	}
	// A full bar would vanish, and extra cases may follow the last.
	_ = p.bar.Set(min(done, total-1))
}

func (p progress) clear() { _ = p.bar.Finish() }

// interrupt prints a line, under which the bar goes on.
func (p progress) interrupt(line string) {
	_ = p.bar.Clear()
	fmt.Fprintln(p.out, line)
}
