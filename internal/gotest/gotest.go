// Package gotest reports a search through package testing.
package gotest

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/internal/artifact"
	"github.com/locksim/locksim/internal/engine"
	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/show"
)

// A Test is one protocol under one test or fuzz target.
type Test struct {
	Name     string
	Protocol engine.Protocol
	Config   search.Config

	fuzzing bool
}

// dir is where the test's schedules are saved.
func (x *Test) dir() string { return filepath.Join("testdata", "locksim", artifact.Name(x.Name)) }

// command returns the command that runs one of the test's subtests.
func (x *Test) command(subtest string, flags ...string) string {
	levels := strings.Split(x.Name, "/")
	if !x.fuzzing { // a fuzz target's inputs have no names of ours
		levels = append(levels, subtest)
	}
	for i, level := range levels {
		levels[i] = "^" + regexp.QuoteMeta(level) + "$"
	}
	return artifact.Command(append([]string{"go", "test", "-run", strings.Join(levels, "/")}, flags...)...)
}

// saved returns the names of the saved schedules' files.
func (x *Test) saved(t testing.TB) []string {
	entries, err := os.ReadDir(x.dir())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		t.Fatalf("locksim: %v", err)
	}
	var names []string
	for _, entry := range entries {
		if slices.Contains([]string{".yaml", ".yml"}, strings.ToLower(filepath.Ext(entry.Name()))) {
			names = append(names, entry.Name())
		}
	}
	return names
}

func stem(name string) string { return strings.TrimSuffix(name, filepath.Ext(name)) }

// ReplaySaved replays each saved schedule as a subtest, and reports whether all passed.
func (x *Test) ReplaySaved(t *testing.T) bool {
	t.Helper()
	passed := true
	for _, name := range x.saved(t) {
		passed = t.Run(stem(name), func(t *testing.T) { x.replay(t, name) }) && passed
	}
	return passed
}

func (x *Test) replay(t *testing.T, name string) {
	path := filepath.Join(x.dir(), name)
	file, err := artifact.ReadSeed(path)
	if err != nil {
		t.Fatalf("locksim: %v", show.Safe(err.Error()))
	}
	file.Wall = x.Config.Wall
	result, _ := search.Replay(t.Context(), search.Local{}, x.Protocol, file, x.Config.Accept)
	// Mending a lock can take away the very call that a saved fault waited for.
	if errors.Is(result.Undecided, search.ErrNothingFired) {
		t.Skipf("%s no longer tests anything: %v", path, result.Undecided)
	}
	for _, f := range result.Findings {
		x.tell(t, f, artifact.Paths{Report: filepath.Join(x.reportDir(t, f), artifact.Name(f.ID())+".html")}, path)
	}
	x.conclude(t, result)
}

// reportDir keeps a failure's report, and leaves the others to go test -artifacts.
func (x *Test) reportDir(t *testing.T, f *search.Finding) string {
	if f.Fails() {
		return x.dir()
	}
	return t.ArtifactDir()
}

// Search runs the search.
func (x *Test) Search(t *testing.T) {
	result := x.search(t, x.Config)
	if t.Failed() {
		t.Logf("Repeat this search with: %s", x.command("search", fmt.Sprint("-rapid.seed=", x.Config.Seed)))
	}
	t.Logf("%d cases on %s, seed %d, %.0f simulated seconds: %s",
		result.Tally.Cases, result.Server, result.Seed, result.Tally.Simulated.Seconds(), verdicts(result))
}

func (x *Test) search(t *testing.T, cfg search.Config) search.Result {
	// A finding is saved as it is made, in case the test is interrupted or times out.
	paths := map[string]artifact.Paths{}
	cfg.OnFinding = func(f *search.Finding) error {
		if !f.Fails() {
			return nil
		}
		if _, known := paths[f.ID()]; !known {
			paths[f.ID()] = artifact.At(x.dir(), x.freeName(t, f))
		}
		at := paths[f.ID()]
		return artifact.Save(at, f, x.command(stem(filepath.Base(at.Seed))))
	}
	result := search.Run(t.Context(), search.Local{}, x.Protocol, cfg)
	for _, f := range result.Findings {
		if at := paths[f.ID()]; f.Fails() {
			x.tell(t, f, at, at.Seed)
		} else {
			x.tell(t, f, artifact.At(t.ArtifactDir(), artifact.Name(f.ID())), "")
		}
	}
	x.conclude(t, result)
	return result
}

// freeName never takes the file of an earlier failure, which is now a regression test.
func (x *Test) freeName(t *testing.T, f *search.Finding) string {
	taken := x.saved(t)
	name := artifact.Name(f.ID())
	for i := 2; !x.fuzzing && slices.Contains(taken, name+".yaml"); i++ {
		name = artifact.Name(f.ID(), fmt.Sprint(i))
	}
	return name
}

// tell writes a finding's files and reports it. seed is the file that replays it, if one is kept.
func (x *Test) tell(t *testing.T, f *search.Finding, paths artifact.Paths, seed string) {
	replay := x.command("search", fmt.Sprint("-rapid.seed=", x.Config.Seed))
	if seed != "" {
		replay = x.command(stem(filepath.Base(seed)))
	}
	if err := artifact.Save(paths, f, replay); err != nil {
		t.Errorf("locksim: %v", err)
	}
	if !f.Fails() {
		t.Logf("%s\n%s", show.Headline(f), show.Wrap(f.Summary+" "+f.Replays.Caveat(), "  "))
		return
	}
	t.Errorf("%s\n\n%s\n  schedule  %s\n  report    %s\n  replay    %s\n  accept    sim.Accept(%q)\n",
		show.Headline(f), show.Finding(f), seed, paths.Report, replay, f.ID())
}

func (x *Test) conclude(t *testing.T, result search.Result) {
	for _, note := range result.Notes() {
		t.Log("note: " + show.Safe(note))
	}
	if result.Undecided == nil {
		return
	}
	text := "locksim could not decide: " + show.Safe(result.Undecided.Error())
	if result.Culprit != nil {
		text += "\n\nThe schedule was:\n" + show.Indent(string(schedule.Encode(schedule.File{Schedule: *result.Culprit})), "    ")
	}
	t.Error(text)
}

func verdicts(result search.Result) string {
	var parts []string
	for _, property := range checker.Properties() {
		parts = append(parts, fmt.Sprint(property, " ", result.Verdicts()[property]))
	}
	return strings.Join(parts, ", ")
}
