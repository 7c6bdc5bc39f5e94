package gotest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"testing"

	"github.com/locksim/locksim/internal/report"
	"github.com/locksim/locksim/internal/report/terminal"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/search/seedfile"
	"github.com/locksim/locksim/internal/text"
)

// announce prints a line at once. Package testing holds a test's log until the
// test ends, and loses it if the process dies first, as it does of a fatal
// error or of a panic on one of the lock's own goroutines.
func (x *Test) announce(line string) {
	fmt.Fprintf(os.Stderr, "locksim: %s: %s\n", text.Safe(x.Name), text.Safe(line))
}

const unsaved = "(could not be saved)"

// logFindings logs a run's findings, and names their page with the first. source
// returns the file of a finding's schedule, and the command that replays it.
func logFindings(t *testing.T, findings []*search.Finding, page string, source func(*search.Finding) (seed, replay string)) {
	for i, f := range findings {
		seed, replay := source(f)
		paths := report.Paths{Seed: cmp.Or(seed, unsaved)}
		if i == 0 {
			paths.Report = cmp.Or(page, unsaved)
		}
		logFinding(t, f, paths, replay)
	}
}

// logFinding logs a finding, and fails the test if the finding fails.
func logFinding(t *testing.T, f *search.Finding, paths report.Paths, replay string) {
	if !f.Fails() {
		t.Logf("%s\n%s", terminal.Headline(f), terminal.Brief(f))
		return
	}
	files := "  schedule  " + paths.Seed
	if paths.Report != "" {
		files += "\n  report    " + paths.Report
	}
	t.Errorf("%s\n\n%s\n%s\n  replay    %s\n  accept    sim.Accept(%q)\n",
		terminal.Headline(f), terminal.Finding(f), files, replay, f.ID())
}

// logConclusion logs a result's notes, and fails the test if the result could not decide.
func (x *Test) logConclusion(ctx context.Context, t *testing.T, result search.Result) {
	for _, note := range result.Notes() {
		t.Log("note: " + text.Safe(note))
	}
	if result.Undecided == nil || result.FailedBeforeEveryFault() {
		return
	}
	message := "locksim could not decide: " + text.Safe(result.Undecided.Error())
	if errors.Is(result.Undecided, search.ErrInterrupted) && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		message += ", since go test's -timeout is near"
	}
	// The schedule is not saved as a regression test: the lock may not be to blame.
	unjudged := result.Unjudged
	if unjudged != nil {
		message += "\n\nThe schedule was:\n" + text.Indent(string(seedfile.Encode(unjudged.Seed)), "    ")
	}
	if unjudged != nil && unjudged.History != nil {
		path, err := report.KeepHistory(x.dir(), "undecided", *unjudged.History)
		message += fmt.Sprint("\nIts history: ", cmp.Or[any](err, path))
	}
	t.Error(message)
}
