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

// logFinding logs a finding, and fails the test if the finding fails.
func logFinding(t *testing.T, f *search.Finding, paths report.Paths, replay string) {
	if !f.Fails() {
		t.Logf("%s\n%s", terminal.Headline(f), terminal.Brief(f))
		return
	}
	const unsaved = "(could not be saved)"
	t.Errorf("%s\n\n%s\n  schedule  %s\n  report    %s\n  replay    %s\n  accept    sim.Accept(%q)\n",
		terminal.Headline(f), terminal.Finding(f), cmp.Or(paths.Seed, unsaved), cmp.Or(paths.Report, unsaved), replay, f.ID())
}

// logConclusion logs a result's notes, and fails the test if the result could not decide.
func (x *Test) logConclusion(ctx context.Context, t *testing.T, result search.Result) {
	for _, note := range result.Notes() {
		t.Log("note: " + text.Safe(note))
	}
	// A search that a failure ended has not tried every fault, and need not say so.
	if result.Failed() && errors.As(result.Undecided, new(*search.Untested)) {
		return
	}
	if result.Undecided == nil {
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
