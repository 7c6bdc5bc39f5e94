package cli

import (
	"bytes"
	"path/filepath"
	"sync"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/report"
	"github.com/locksim/locksim/internal/report/html"
	"github.com/locksim/locksim/internal/report/terminal"
	"github.com/locksim/locksim/internal/report/timeline"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/text"
)

// reportFindings draws each finding, and saves their one page, which shows command as the way to
// check again. Each finding needs a pass over the whole history, so they are drawn in parallel.
func (a *App) reportFindings(h history.History, name string, findings []checker.Finding, command string) []checkFinding {
	explained := make([]checkFinding, len(findings))
	if len(findings) == 0 {
		return explained
	}
	shown := make([]html.Shown, len(findings))
	type subject struct {
		lock     string
		deadlock bool
	}
	charts := map[subject]*timeline.Chart{} // shared, since a chart costs as much as the check did
	var drawing sync.WaitGroup
	for i, f := range findings {
		drawn := subject{f.Lock, f.Cycle != nil}
		if charts[drawn] == nil {
			charts[drawn] = timeline.Of(h, f)
		}
		shown[i] = html.Shown{Finding: &search.Finding{Finding: f, History: h}, Chart: charts[drawn], Command: command}
		drawing.Go(func() {
			explained[i] = checkFinding{
				Property: f.Property, Lock: f.Lock, OtherLocks: f.OtherLocks, Summary: f.Summary,
				Witness: terminal.Witness(h, f), meaning: terminal.MeaningOf(f, h), timeline: terminal.TimelineOn(shown[i].Chart, h, f),
			}
		})
	}
	path := ""
	page, err := html.HTML(shown)
	if err == nil {
		path, err = report.Keep(a.Out, report.Name("check", name, string(findings[0].Property)), ".html", page)
	}
	a.noteWriteError(err)
	drawing.Wait()
	for i := range explained {
		explained[i].Report = path
	}
	return explained
}

// The longest history that a page's command carries.
const (
	maxCarriedOps   = 100
	maxCarriedBytes = 16 << 10
)

// checkCommand returns the command that gives the same verdicts on h, which was read from path.
// It carries a short history itself. Of a longer one it names the file, without its folder.
func (a *App) checkCommand(h history.History, path string, flags CheckFlags) string {
	lines, short := carried(h)
	if short {
		return report.WithInput(a.publishedCommand("check", "-"), lines)
	}
	args := []string{"check", report.Operand(filepath.Base(path))}
	if flags.TTL != "" {
		args = append(args, "--ttl", flags.TTL)
	}
	if flags.Lock != nil {
		args = append(args, "--lock", *flags.Lock)
	}
	return a.publishedCommand(args...)
}

// carried returns h as JSON Lines, if that is short, and a page can show each of its characters.
func carried(h history.History) ([]byte, bool) {
	var out bytes.Buffer
	if len(h.Ops) > maxCarriedOps || history.Encode(&out, h) != nil {
		return nil, false
	}
	return out.Bytes(), out.Len() <= maxCarriedBytes && text.Safe(out.String()) == out.String()
}
