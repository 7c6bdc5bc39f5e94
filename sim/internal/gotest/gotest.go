// Package gotest reports a search through package testing.
package gotest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/internal/report"
	"github.com/locksim/locksim/internal/report/terminal"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/search/seedfile"
	"github.com/locksim/locksim/internal/text"
)

// A Test is one protocol under one test or fuzz target.
type Test struct {
	Name     string
	Protocol search.Protocol
	Config   search.Config
	// FreshSeed says that the seed was drawn for this run, so nobody knows it yet.
	FreshSeed bool

	// fuzzed is set for a fuzz target. The fuzzer tries many inputs that fail in
	// one way, and with one Keeper for them all each replaces the last.
	fuzzed *report.Keeper
}

// dir is where the test's schedules are saved.
func (x *Test) dir() string { return filepath.Join("testdata", "locksim", report.Name(x.Name)) }

// command returns the command that runs one of the test's subtests.
func (x *Test) command(subtest string, flags ...string) string {
	levels := strings.Split(x.Name, "/")
	if x.fuzzed == nil { // a fuzz target's inputs have no names of ours
		levels = append(levels, subtest)
	}
	for i, level := range levels {
		levels[i] = "^" + regexp.QuoteMeta(level) + "$"
	}
	return report.Command(append([]string{"go", "test", "-run", strings.Join(levels, "/")}, flags...)...)
}

// searchCommand returns the command that repeats the search.
func (x *Test) searchCommand() string {
	flags := []string{fmt.Sprint("-rapid.seed=", x.Config.Seed), fmt.Sprint("-rapid.checks=", x.Config.Cases)}
	return x.command("search", flags...)
}

func (x *Test) replayCommand(seed string) string { return x.command(report.Stem(seed)) }

// keeper returns a Keeper of the test's failures, which become its regression tests.
func (x *Test) keeper() *report.Keeper {
	return &report.Keeper{Dir: x.dir(), Replay: x.replayCommand, Announce: x.announce}
}

// announce prints a line at once. Package testing holds a test's log until the
// test ends, and loses it if the process dies first, as it does of a fatal
// error or of a panic on one of the lock's own goroutines.
func (x *Test) announce(line string) {
	fmt.Fprintf(os.Stderr, "locksim: %s: %s\n", text.Safe(x.Name), text.Safe(line))
}

// Search runs the search.
func (x *Test) Search(t *testing.T) {
	if x.FreshSeed {
		x.announce(fmt.Sprint("searching with -rapid.seed=", x.Config.Seed))
	}
	result := x.search(t, x.Config, x.keeper())
	if t.Failed() {
		t.Logf("Repeat this search with: %s", x.searchCommand())
	}
	cases := min(result.Tally.Cases, x.Config.Cases)
	t.Logf("%d cases on %s, seed %d, %.0f simulated seconds: %s", cases, result.Server, result.Seed, result.Tally.Simulated.Seconds(), verdicts(result))
	if extra := result.Tally.Cases - cases; extra > 0 {
		t.Logf("%d more cases were run, until each kind of fault had fired", extra)
	}
}

func (x *Test) search(t *testing.T, cfg search.Config, failures *report.Keeper) search.Result {
	ctx, cancel := beforeTimeout(t)
	defer cancel()
	failures.Watch(&cfg, (*search.Finding).Fails)
	result := search.Run(ctx, search.Local{}, x.Protocol, cfg)
	failures.DropDraft()
	others := &report.Keeper{Replay: func(string) string { return x.searchCommand() }}
	for _, f := range result.Findings {
		paths, replay := failures.Paths(f), x.searchCommand()
		if !f.Fails() {
			others.Dir = t.ArtifactDir()
			others.Save(f)
		} else if paths.Seed != "" {
			replay = x.replayCommand(paths.Seed)
		}
		tell(t, f, paths, replay)
	}
	for _, seen := range result.Unexplained {
		t.Error(terminal.Unexplained(seen))
	}
	if err := cmp.Or(failures.Err(), others.Err()); err != nil {
		t.Errorf("locksim: could not save: %v", err)
	}
	x.conclude(ctx, t, result)
	return result
}

// beforeTimeout returns a context that ends a little before go test's -timeout,
// which would end the process with nothing told.
func beforeTimeout(t *testing.T) (context.Context, context.CancelFunc) {
	deadline, limited := t.Deadline()
	if !limited {
		return context.WithCancel(t.Context())
	}
	margin := min(time.Until(deadline)/5, 10*time.Second)
	return context.WithDeadline(t.Context(), deadline.Add(-margin))
}

// tell reports a finding.
func tell(t *testing.T, f *search.Finding, paths report.Paths, replay string) {
	if !f.Fails() {
		t.Logf("%s\n%s", terminal.Headline(f), text.Wrap(f.Summary+" "+f.Replays.Caveat(), "  "))
		return
	}
	const unsaved = "(could not be saved)"
	t.Errorf("%s\n\n%s\n  schedule  %s\n  report    %s\n  replay    %s\n  accept    sim.Accept(%q)\n",
		terminal.Headline(f), terminal.Finding(f), cmp.Or(paths.Seed, unsaved), cmp.Or(paths.Report, unsaved), replay, f.ID())
}

func (x *Test) conclude(ctx context.Context, t *testing.T, result search.Result) {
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
	culprit := result.Culprit
	if culprit != nil {
		message += "\n\nThe schedule was:\n" + text.Indent(string(seedfile.Encode(culprit.Seed)), "    ")
	}
	if culprit != nil && culprit.History != nil {
		path, err := report.KeepHistory(x.dir(), "undecided", *culprit.History)
		message += fmt.Sprint("\nIts history: ", cmp.Or[any](err, path))
	}
	t.Error(message)
}

func verdicts(result search.Result) string {
	var parts []string
	for _, property := range checker.Properties() {
		parts = append(parts, fmt.Sprint(property, " ", result.Verdicts()[property]))
	}
	return strings.Join(parts, ", ")
}
