// Package gotest reports a search through package testing.
package gotest

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/locksim/locksim/internal/engine/goruntime/counter"
	"github.com/locksim/locksim/internal/report"
	"github.com/locksim/locksim/internal/report/terminal"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/text"
	"github.com/locksim/locksim/sim/internal/unfinished"
	"github.com/locksim/locksim/sim/internal/workers"
)

// A Test is one protocol under one test or fuzz target.
type Test struct {
	Name     string
	Protocol search.Protocol
	Config   search.Config
	// FreshSeed says that the seed was drawn for this run, so nobody knows it yet.
	FreshSeed bool
	// Processes is how many may run the search's cases, or workers.EveryCore.
	Processes int

	// fuzzKeeper is set for a fuzz target. The fuzzer tries many inputs that fail in
	// one way. They share one Keeper, so that each one's files replace the last one's.
	fuzzKeeper *report.Keeper
	cases      *unfinished.Runner // see runner
	reached    counter.Recorder   // see recording
	forewarned bool
	saved      search.Regressions
}

// dir is where the test's schedules are saved.
func (x *Test) dir() string { return filepath.Join("testdata", "locksim", report.Name(x.Name)) }

// keeper returns a Keeper of the test's failures, which become its regression tests.
func (x *Test) keeper() *report.Keeper {
	return &report.Keeper{Dir: x.dir(), Command: x.pageCommand, Announce: x.announce}
}

// Check replays the saved schedules and, if they pass, searches.
// In a worker process it runs its parent's cases instead.
func (x *Test) Check(t *testing.T) {
	t.Helper()
	call := workers.NewCall(t)
	switch {
	case workers.InWorker():
		call.Serve(reportingRunner{recordingRunner{search.Local{}, &x.reached}}, x.Protocol)
	case x.ReplaySaved(t):
		var sawSome bool
		passed := t.Run("search", func(t *testing.T) { sawSome = x.searchAll(t, call) })
		t.Cleanup(func() {
			if passed && sawSome && t.Failed() {
				t.Log("note: some cases ran in other processes. If the test reads what they wrote to its variables, give sim.Processes(1)")
			}
		})
	}
}

// searchAll runs the search that the test asks for, and reports whether this process ran only some of its cases.
func (x *Test) searchAll(t *testing.T, call workers.Call) (sawSome bool) {
	if x.FreshSeed {
		x.forewarn(fmt.Sprint("searching with -rapid.seed=", x.Config.Seed))
	} else {
		x.forewarn()
	}
	runner := workers.NewRunner(t.Context(), x.recording(), call, x.Processes)
	defer runner.Close()
	result := x.search(t, runner, x.withProgress(x.Config), x.keeper())
	runner.Close()
	x.reached.Add(runner.Reached())
	if t.Failed() {
		t.Logf("Repeat this search with: %s", x.searchCommand())
	}
	cases := result.Tally.Cases - result.Extra
	t.Logf("%d cases on %s, seed %d, %.0f simulated seconds:\n%s",
		cases, result.Server, result.Seed, result.Tally.Simulated.Seconds(),
		terminal.Summary(result.Standings(), nil)+terminal.Covered(result.Tally.Coverage))
	if result.Extra > 0 {
		t.Logf("%d more cases were run, until each kind of fault had fired", result.Extra)
	}
	if err := runner.Dismissed(); err != nil {
		t.Log("note: the search could not use all its processes, since " + text.Safe(err.Error()))
	}
	x.logLines(t, result)
	if !runner.TestFailed() || t.Failed() {
		return runner.Used()
	}
	// What the test does next may judge what the cases did, and it has seen only some of them here.
	t.Log("note: the rest of the test failed in another process, so every case runs again in this one. sim.Processes(1) saves that time")
	x.search(t, x.recording(), x.withProgress(x.Config), x.keeper())
	return false
}

// search runs one search and logs its result. It saves each finding that fails with
// failures, and each other finding as an artifact of the test. Their one page goes with the first.
func (x *Test) search(t *testing.T, runner search.Runner, cfg search.Config, failures *report.Keeper) search.Result {
	ctx, cancel := beforeTimeout(t)
	defer cancel()
	defer x.runner().Tidy()
	failures.Watch(&cfg, (*search.Finding).Fails)
	result := search.Run(ctx, runner, x.Protocol, cfg)
	failures.DropDraft()
	x.saved.Amend(&result)
	if x.fuzzKeeper != nil {
		result.Gone = nil
	}
	artifacts := &report.Keeper{Command: x.pageCommand}
	for _, f := range result.Findings {
		if !f.Fails() {
			artifacts.Dir = t.ArtifactDir()
			artifacts.Save(f)
		}
	}
	page := ""
	if slices.ContainsFunc(result.Findings, (*search.Finding).Fails) {
		failures.Publish(result.Findings)
		page = failures.Paths(result.Findings[0]).Report
	} else {
		artifacts.Publish(result.Findings)
	}
	logFindings(t, result.Findings, page, func(f *search.Finding) (seed, replay string) {
		seed = failures.Paths(f).Seed
		if seed == "" {
			return "", x.searchCommand()
		}
		return seed, x.replayCommand(seed)
	})
	for _, violation := range result.Unexplained {
		t.Error(terminal.Unexplained(violation))
	}
	if err := cmp.Or(failures.Err(), artifacts.Err()); err != nil {
		t.Errorf("locksim: could not save: %v", err)
	}
	x.logConclusion(ctx, t, result)
	return result
}

// beforeTimeout returns a context that ends a little before go test's -timeout,
// which would end the process before anything was reported.
func beforeTimeout(t *testing.T) (context.Context, context.CancelFunc) {
	deadline, limited := t.Deadline()
	if !limited {
		return context.WithCancel(t.Context())
	}
	margin := min(time.Until(deadline)/5, 10*time.Second)
	return context.WithDeadline(t.Context(), deadline.Add(-margin))
}
